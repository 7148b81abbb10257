"""Which model a session uses."""

from msgspec import Struct

from magent.config.errors import SettingsError
from magent.config.settings import Settings
from magent.content.events import MenusChanged, Notice
from magent.editor.gptel import ExportBackend
from magent.editor.protocol import EditorError
from magent.ledger.thread import Thread
from magent.providers import choice
from magent.providers.choice import GPTEL, NO_MODEL
from magent.providers.gptel import exported_model
from magent.providers.request import Model
from magent.runtime.link import SubmissionLink
from magent.runtime.services import Services

_NOTE = "model"
_SIZES = ("haiku", "sonnet", "opus")  # as agents written for Claude Code name a model
_KEY_PROMPT = 120  # seconds: gptel may need a passphrase to read its key


class _Used(Struct, frozen=True):
    first: str | None = None  # the default that the session began with, and keeps
    latest: str | None = None


class ModelChoice:
    def __init__(
        self, services: Services, settings: Settings, thread: Thread, user: SubmissionLink
    ) -> None:
        self._services, self._settings, self._thread, self._user = services, settings, thread, user
        self.environment = services.environment_for(user.origin)

    async def for_side_work(self) -> Model:
        """The model for work beside the conversation, which goes where the conversation went."""
        name = self._thread.header.options.model
        if not name or self._thread.header.kind == "child":
            name = self._used().latest
        return await (self.named(name) if name else self.default())

    async def default(self) -> Model:
        """The model when neither the user nor the agent has chosen one."""
        if name := self._used().first or self._parents_model() or self._settings.model:
            return await self.named(name)
        if self._user.editor and (model := await self._export(None)):
            return model
        if name := choice.model_from_keys(self._settings, self.environment):
            return await self.named(name)
        raise SettingsError(NO_MODEL)

    def default_name(self) -> str | None:
        """What `default` would give, as far as that is known without asking Emacs."""
        from_gptel = (f"{GPTEL}/{name}" for name in self._user.origin.gptel_models)
        return (
            self._used().first
            or self._settings.model
            or next(from_gptel, None)
            or choice.model_from_keys(self._settings, self.environment)
        )

    async def wished(self, wish: str | None) -> Model:
        """The model that an agent's file names. Files written for other programs name odd ones."""
        if wish and names_provider(wish, self._settings):
            return await self.named(wish)
        chosen = self._thread.header.options.model
        if chosen and names_provider(chosen, self._settings):
            usual = await self.named(chosen)
        else:
            usual = await self.default()
        if not wish or wish in ("inherit", usual.id):
            return usual
        if sibling := self._sibling(usual, wish):
            return await self.named(sibling)
        if wish in _SIZES:
            return usual
        self.say_once(
            f"Using {usual.name}, since the agent's model {wish!r} is not known. "
            "Write it as PROVIDER/MODEL in the agent's file.",
        )
        return usual

    async def named(self, name: str) -> Model:
        if not name.startswith(f"{GPTEL}/"):
            return choice.find_model(name, self._settings, self.environment)
        if self._user.editor and (model := await self._export(name)):
            return model
        if model := self._services.sampler.exported.get(name):
            return model
        raise SettingsError(
            f"{name} comes from gptel, so it needs Emacs. Open this session there, "
            "or choose another model, as with --model."
        )

    def remember(self, model: Model, is_default: bool) -> None:
        """Call once `model` has answered, so that a mistyped name does not stick."""
        before = self._used()
        used = _Used(before.first or (model.name if is_default else None), model.name)
        if used != before:
            self._thread.set_note(_NOTE, used, save=False)
            if is_default:  # it may not be the one that the client was shown at the start
                self._user.show(MenusChanged())

    def say_once(self, text: str) -> None:
        said = self._thread.note("said", list[str]) or []
        if text not in said:
            self._thread.set_note("said", [*said, text])
            self._user.show(Notice(text))

    def _sibling(self, usual: Model, wish: str) -> str | None:
        """The name of the model that `wish` means at the provider of `usual`."""
        provider, prefix = usual.name.partition("/")[0], usual.name.removesuffix(usual.id)
        if provider == GPTEL:
            offered = [f"{GPTEL}/{name}" for name in self._user.origin.gptel_models]
        else:
            offered = list(choice.models_of(provider, self._settings))
        ids = [name.removeprefix(prefix) for name in offered if name.startswith(prefix)]
        if wish in ids or (provider != GPTEL and choice.has_sibling(usual, wish, self._settings)):
            return prefix + wish
        small = usual.facts.small_model
        if wish == "haiku" and small and (provider != GPTEL or small in ids):
            return prefix + small
        sized = (prefix + id for id in (usual.id, *ids) if wish in _SIZES and wish in id)
        return next(sized, None)

    def _used(self) -> _Used:
        return self._thread.note(_NOTE, _Used) or _Used()

    def _parents_model(self) -> str | None:
        header = self._thread.header
        if header.kind == "chat" or not header.parent_id:
            return None
        return (self._services.store.note(header.parent_id, _NOTE, _Used) or _Used()).latest

    async def _export(self, name: str | None) -> Model | None:
        request = ExportBackend(*name.partition("/")[2].split(":", 1)) if name else ExportBackend()
        if name and not request.model:
            raise SettingsError(f"Cannot use the model {name!r}. Write it as gptel/BACKEND:MODEL.")
        try:
            backend = await self._user.link.ask(request, _KEY_PROMPT)
        except EditorError as error:
            if error.code == "editor_gone" and name:
                return None
            raise SettingsError(f"gptel could not supply {name or 'its model'}: {error}") from None
        if not backend:
            return None
        model = exported_model(backend, self._settings)
        self._services.sampler.exported[model.name] = model
        return model


def names_provider(name: str, settings: Settings) -> bool:
    provider, _, model = name.partition("/")
    return bool(model) and provider in (GPTEL, *choice.providers(settings))
