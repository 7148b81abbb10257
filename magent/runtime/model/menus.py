"""The choices that a user can make for a session."""

from typing import Any, get_args

from magent.config.errors import MagentError
from magent.config.settings import Effort
from magent.definitions.agents.roster import agents
from magent.ledger.model import Options, Thinking
from magent.providers import choice
from magent.runtime.mail.answers import Choice, Menu
from magent.runtime.model.choice import names_provider
from magent.runtime.model.requester import Requester


def menus(requester: Requester) -> list[Menu]:
    settings, chosen = requester.settings, requester.thread.header.options
    known = agents(requester.thread.header.scope, requester.paths)
    agent = chosen.agent or settings.default_agent
    visible = tuple(
        Choice(each.name, each.name, each.description)
        for each in known.values()
        if each.mode != "subagent" and not each.hidden
    )
    options = chosen.over(known[agent].options) if agent in known else chosen
    effort, thinking = options.effort or settings.default_effort, options.thinking or "auto"
    capable = settings.enable_capabilities if options.capabilities is None else options.capabilities
    switch = _plain("enabled", "disabled")
    return [
        Menu("agent", "Agent", "mode", agent, visible),
        *_model_menu(requester, options.model),
        Menu("effort", "Effort", "thought_level", effort, _plain(*get_args(Effort))),
        Menu("thinking", "Thinking", None, thinking, _plain(*get_args(Thinking))),
        Menu("capabilities", "Automatic capabilities", None, switch[not capable].value, switch),
    ]


def choose(requester: Requester, menu_id: str, value: str) -> None:
    if menu_id == "model":  # any model of a provider may be chosen, not only those on offer
        if not names_provider(value, requester.settings):
            value = _completed(requester, value)
        if not value.startswith(f"{choice.GPTEL}/"):
            choice.find_model(value, requester.settings, requester.models.environment)
    elif not (menu := next((menu for menu in menus(requester) if menu.id == menu_id), None)):
        raise MagentError(f"There is no option {menu_id!r}.", "invalid")
    elif value not in (values := [each.value for each in menu.choices]):
        raise MagentError(f"{menu.name} is one of {', '.join(values)}, not {value!r}.", "invalid")
    field: dict[str, Any] = {menu_id: value == "enabled" if menu_id == "capabilities" else value}
    requester.thread.choose(Options(**field))


def _completed(requester: Requester, part: str) -> str:
    """The one model on offer whose name holds `part`. A model's whole id wins."""
    offered = _model_menu(requester, requester.thread.header.options.model)
    names = [each.value for menu in offered for each in menu.choices]
    holding = [name for name in names if part.lower() in name.lower()]
    found = [name for name in holding if name.endswith((f"/{part}", f":{part}"))] or holding
    if len(found) > 1:
        raise MagentError(f"{part!r} could be {' or '.join(found)}. Type more of it.", "invalid")
    return found[0] if found else part


def _model_menu(requester: Requester, chosen: str | None) -> list[Menu]:
    """Empty while no model is set up."""
    settings = requester.settings
    usual = requester.models.default_name()
    names = [
        chosen if chosen and names_provider(chosen, settings) else None,
        usual,
        settings.model,
        *(f"{choice.GPTEL}/{name}" for name in requester.user.origin.gptel_models),
    ]
    for provider in choice.providers(settings):
        if choice.has_key(provider, settings, requester.models.environment):
            names += choice.models_of(provider, settings)
    offered = _plain(*dict.fromkeys(filter(None, names)))
    return [Menu("model", "Model", "model", offered[0].value, offered)] if offered else []


def _plain(*values: str) -> tuple[Choice, ...]:
    return tuple(Choice(value, value) for value in values)
