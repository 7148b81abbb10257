"""The other end of a connection: what it is, and how to ask it things."""

import math
from typing import TypeVar

import msgspec
import trio

from magent.acp.transport.peer import Peer
from magent.content.events import Inquiry, Replies
from magent.editor.conversation import AskQuestions
from magent.editor.protocol import ClientGone, Editor, EditorError, EditorRequest

R = TypeVar("R")


class AcpClient:
    def __init__(self, peer: Peer, nursery: trio.Nursery) -> None:
        self.peer = peer
        self.nursery = nursery  # its tasks end with the connection
        self.is_emacs = False  # with Magent's own package, so that it answers `_magent/*`
        self.is_agent_shell = False

    @property
    def editor(self) -> Editor | None:
        return self if self.is_emacs else None

    async def inquire(self, inquiry: Inquiry, session_id: str | None) -> Replies:
        request = AskQuestions(session_id, inquiry.asker or "Magent", inquiry.questions)
        try:
            return await self.ask(request, math.inf)
        except ClientGone:
            raise
        except EditorError:
            return None

    async def ask(self, request: EditorRequest[R], seconds: float = 10) -> R:
        with trio.move_on_after(seconds):
            result = await self.peer.request(request.method, request)
            try:
                answer: R = msgspec.convert(result, request.returns)
            except msgspec.ValidationError as error:
                raise EditorError(f"Emacs's answer to {request.method} is wrong: {error}") from None
            return answer
        raise EditorError(f"Emacs did not answer in {seconds:g} s. It may be busy.", "editor_busy")
