"""What `magent models` says."""

from collections.abc import Mapping

from magent.config.errors import SettingsError
from magent.config.settings import Settings
from magent.providers import choice


def overview(settings: Settings, environment: Mapping[str, str]) -> str:
    table = [("PROVIDER", "USABLE", "MODELS")]
    for provider in choice.providers(settings):
        models = ", ".join(choice.models_of(provider, settings)) or f"{provider}/NAME"
        table.append((provider, _state(provider, settings, environment), models))
    table.append((choice.GPTEL, "in Emacs, if gptel is set up", f"{choice.GPTEL}/BACKEND:MODEL"))
    first, second = (max(len(row[column]) for row in table) for column in (0, 1))
    lines = (f"{name:{first}}  {state:{second}}  {models}" for name, state, models in table)
    return "\n".join((*lines, "", _default(settings, environment)))


def _state(provider: str, settings: Settings, environment: Mapping[str, str]) -> str:
    variable = choice.key_variable(provider, settings, environment)
    if not choice.has_key(provider, settings, environment):
        return f"no: {variable} is not set"
    if problem := _problem(f"{provider}/NAME", settings, environment):
        return f"no: {problem}"
    return f"yes: {variable} is set" if variable else "if it is running: no key needed"


def _default(settings: Settings, environment: Mapping[str, str]) -> str:
    if name := settings.model:
        problem = _problem(name, settings, environment)
        return f"New sessions use {name}, from config.toml. {problem}".strip()
    if name := choice.model_from_keys(settings, environment):
        variable = choice.key_variable(name.partition("/")[0], settings, environment)
        return f"New sessions use {name}, since {variable} is set. In Emacs, gptel comes first."
    return choice.NO_MODEL


def _problem(name: str, settings: Settings, environment: Mapping[str, str]) -> str:
    try:
        if not name.startswith(f"{choice.GPTEL}/"):
            choice.find_model(name, settings, environment)
    except SettingsError as error:
        return str(error)
    return ""
