"""`initialize` and `authenticate`."""

from typing import Any

from msgspec import Struct, field

from magent.acp.routing import ClientRequest, Params, method
from magent.config.errors import MagentError, SettingsError
from magent.permissions.guards.secret_names import CREDENTIALS
from magent.providers import choice
from magent.version import EDITOR_PROTOCOL, VERSION

_OWN_KEY = {
    "id": "provider-key",
    "name": "Use a provider's key, or a local model",
    "description": "Set a variable such as ANTHROPIC_API_KEY, or `model` in config.toml.",
}


class _Emacs(Struct, frozen=True):
    protocol: int


class _Meta(Struct, frozen=True):
    magent: _Emacs | None = None


class _ClientInfo(Struct, frozen=True):
    name: str = ""


class Initialize(Struct, frozen=True):
    client: _ClientInfo | None = field(name="clientInfo", default=None)
    meta: _Meta | None = field(name="_meta", default=None)


@method("initialize")
def initialize(request: ClientRequest, params: Initialize) -> dict[str, Any]:
    if emacs := params.meta and params.meta.magent:
        if emacs.protocol != EDITOR_PROTOCOL:
            is_ahead = emacs.protocol > EDITOR_PROTOCOL
            older = "magent program" if is_ahead else "Emacs package (M-x magent-upgrade)"
            raise MagentError(
                f"The Emacs package and the magent program ({VERSION}) do not match. "
                f"Upgrade the {older}, run `magent stop`, and try again.",
                "version",
            )
        request.connection.is_emacs = True
    name = params.client and params.client.name
    request.connection.is_agent_shell = bool(emacs) or name == "agent-shell"
    for_emacs = {"magent": {"credentials": CREDENTIALS}} if emacs else {}
    return {
        "protocolVersion": 1,
        "agentInfo": {"name": "magent", "title": "Magent", "version": VERSION},
        "authMethods": [_OWN_KEY],
        "agentCapabilities": {
            "loadSession": True,
            "promptCapabilities": {"embeddedContext": True, "image": True},
            "mcpCapabilities": {"http": True, "sse": True},
            "sessionCapabilities": {
                "list": {},
                "resume": {},
                "close": {},
                "fork": {},
                "delete": {},
            },
        },
        "_meta": {"steering": {"supported": True}, **for_emacs},
    }


class Authenticate(Params, frozen=True):
    method_id: str


@method("authenticate")
def authenticate(request: ClientRequest, params: Authenticate) -> dict[str, Any]:
    """Magent has no account of its own. This succeeds once there is a model to use."""
    if params.method_id != _OWN_KEY["id"]:
        raise MagentError(f"The only way to authenticate is {_OWN_KEY['id']!r}.", "invalid")
    services, origin = request.connection.runtime, params.origin
    settings, environment = services.settings_for(origin), services.environment_for(origin)
    name = settings.model or choice.model_from_keys(settings, environment)
    if not (name or origin.gptel_models):
        raise SettingsError(choice.NO_MODEL)
    if name and not name.startswith(f"{choice.GPTEL}/"):
        choice.find_model(name, settings, environment)
    return {}
