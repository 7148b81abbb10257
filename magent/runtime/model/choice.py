"""Which model a session uses."""

import msgspec
from msgspec import Struct

from magent.config.errors import SettingsError
from magent.config.settings import Settings
from magent.content.events import MenusChanged, Notice
from magent.editor.protocol import EditorError
from magent.providers import choice
from magent.providers.choice import GPTEL, NO_MODEL
from magent.providers.request import Model
from magent.runtime.session.state import SessionState

_NOTE = "model"
_KEY_PROMPT = 120  # seconds: gptel may need a passphrase to read its key


class _Used(Struct, frozen=True):
    first: str | None = None  # the default that the session began with, and keeps
    latest: str | None = None


async def session_model(state: SessionState, settings: Settings) -> Model:
    """The model for work beside the conversation, which goes where the conversation went."""
    name = state.thread.header.options.model
    if not name or state.thread.header.kind == "child":
        name = _used(state).latest
    return await (reach(state, settings, name) if name else default_model(state, settings))


async def default_model(state: SessionState, settings: Settings) -> Model:
    """The model when neither the user nor the agent has chosen one."""
    if name := _used(state).first or _parents_model(state) or settings.model:
        return await reach(state, settings, name)
    if state.link.editor and (model := await _export(state, settings, None)):
        return model
    if name := choice.model_from_keys(settings, state.environment):
        return await reach(state, settings, name)
    raise SettingsError(NO_MODEL)


def default_name(state: SessionState, settings: Settings) -> str | None:
    """What `default_model` would give, as far as that is known without asking Emacs."""
    from_gptel = (f"{GPTEL}/{name}" for name in state.origin.gptel_models)
    return (
        _used(state).first
        or settings.model
        or next(from_gptel, None)
        or choice.model_from_keys(settings, state.environment)
    )


async def wished_model(state: SessionState, settings: Settings, wish: str | None) -> Model:
    """The model that an agent's file names. Files written for other programs name odd ones."""
    if wish and names_provider(wish, settings):
        return await reach(state, settings, wish)
    chosen = state.thread.header.options.model
    if chosen and names_provider(chosen, settings):
        usual = await reach(state, settings, chosen)
    else:
        usual = await default_model(state, settings)
    if not wish or wish in ("inherit", usual.id):
        return usual
    sibling = usual.name.removesuffix(usual.id) + wish
    if usual.name.startswith(f"{GPTEL}/"):
        exists = sibling.partition("/")[2] in state.origin.gptel_models
    else:
        exists = choice.has_sibling(usual, wish, settings)
    if exists:
        return await reach(state, settings, sibling)
    say_once(
        state,
        f"Using {usual.name}, since the agent's model {wish!r} is not known. "
        "Write it as PROVIDER/MODEL in the agent's file.",
    )
    return usual


def names_provider(name: str, settings: Settings) -> bool:
    provider, _, model = name.partition("/")
    return bool(model) and provider in (GPTEL, *choice.providers(settings))


async def reach(state: SessionState, settings: Settings, name: str) -> Model:
    if not name.startswith(f"{GPTEL}/"):
        return choice.find_model(name, settings, state.environment)
    if state.link.editor and (model := await _export(state, settings, name)):
        return model
    if model := state.runtime.sampler.exported.get(name):
        return model
    raise SettingsError(
        f"{name} comes from gptel, so it needs Emacs. Open this session there, "
        "or choose another model, as with --model."
    )


def remember(state: SessionState, model: Model, is_default: bool) -> None:
    """Call once `model` has answered, so that a mistyped name does not stick."""
    before = _used(state)
    used = _Used(before.first or (model.name if is_default else None), model.name)
    if used != before:
        state.thread.set_note(_NOTE, used, save=False)
        if is_default:  # it may not be the one that the client was shown at the start
            state.link.show(MenusChanged())


def say_once(state: SessionState, text: str) -> None:
    said = state.thread.note("said", list[str]) or []
    if text not in said:
        state.thread.set_note("said", [*said, text])
        state.link.show(Notice(text))


def _used(state: SessionState) -> _Used:
    return state.thread.note(_NOTE, _Used) or _Used()


def _parents_model(state: SessionState) -> str | None:
    header = state.thread.header
    if header.kind == "chat" or not header.parent_id:
        return None
    stored = state.runtime.store.notes(header.parent_id).get(_NOTE, b"{}")
    return msgspec.json.decode(stored, type=_Used).latest


async def _export(state: SessionState, settings: Settings, name: str | None) -> Model | None:
    from magent.editor.gptel import ExportBackend
    from magent.providers.gptel import exported_model

    request = ExportBackend(*name.partition("/")[2].split(":", 1)) if name else ExportBackend()
    if name and not request.model:
        raise SettingsError(f"Cannot use the model {name!r}. Write it as gptel/BACKEND:MODEL.")
    try:
        backend = await state.link.ask(request, _KEY_PROMPT)
    except EditorError as error:
        if error.code == "editor_gone" and name:
            return None
        raise SettingsError(f"gptel could not supply {name or 'its model'}: {error}") from None
    if not backend:
        return None
    model = exported_model(backend, settings)
    state.runtime.sampler.exported[model.name] = model
    return model
