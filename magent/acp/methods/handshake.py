"""`initialize`."""

from typing import Any

from msgspec import Struct, field

from magent.acp.routing import ClientRequest, method
from magent.config.errors import MagentError
from magent.permissions.guards.secret_names import CREDENTIALS
from magent.version import EDITOR_PROTOCOL, VERSION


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
            older = "magent program" if emacs.protocol > EDITOR_PROTOCOL else "Emacs package"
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
        "authMethods": [],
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
