"""How the runtime asks Emacs for something."""

from typing import Any, ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct

from magent.config.errors import MagentError

R = TypeVar("R")


class EditorRequest(Struct, Generic[R], frozen=True):
    """Its fields are the parameters of the JSON-RPC `method`; the answer decodes as `returns`."""

    method: ClassVar[str]
    returns: ClassVar[Any]
    waits: ClassVar[bool] = False  # for Emacs to come back, if it has gone


class EditorError(MagentError):
    """Emacs failed, or did not answer in time."""


class ClientGone(EditorError):
    """The client left before it answered. It may or may not have acted on the request."""

    def __init__(self) -> None:
        super().__init__("Emacs is no longer connected to Magent.", "editor_gone")


class Editor(Protocol):
    async def ask(self, request: EditorRequest[R], seconds: float = 10) -> R:
        """Emacs's answer. Giving up, by deadline or by cancellation, tells Emacs to stop."""
