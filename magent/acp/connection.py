"""One connected client: its sessions, and its Emacs if it is one."""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import trio

from magent.acp.routing import ClientRequest, find_route
from magent.acp.session_view import SessionView
from magent.acp.transport.peer import OpenRequest, Peer, Transport
from magent.actions.registry import Registry
from magent.config.errors import MagentError
from magent.content.events import MenusChanged
from magent.editor.protocol import Editor, EditorError, EditorRequest
from magent.runtime.runtime import Runtime

R = TypeVar("R")


class Connection:
    def __init__(self, runtime: Runtime, transport: Transport, nursery: trio.Nursery) -> None:
        self.runtime = runtime
        self.actions = Registry(on_change=self._menus_changed)  # Elisp Actions are this client's
        self.peer = Peer(transport)
        self.nursery = nursery  # its tasks end with the connection
        self.editor: Editor | None = None
        self.is_agent_shell = False
        self.shells: dict[str, SessionView] = {}
        self.adopted: weakref.WeakSet[SessionView] = (
            weakref.WeakSet()
        )  # all that a session may hold
        self.on_close: list[Callable[[], None]] = []

    def shell(self, session_id: str) -> SessionView:
        if not (shell := self.shells.get(session_id)):
            raise MagentError(
                f"Session {session_id} is not open on this connection. Load or resume it first.",
                "not_found",
            )
        return shell

    async def ask(self, request: EditorRequest[R], seconds: float = 10) -> R:
        with trio.move_on_after(seconds):
            result = await self.peer.request(request.method, request)
            try:
                answer: R = msgspec.convert(result, request.returns)
            except msgspec.ValidationError as error:
                raise EditorError(f"Emacs's answer to {request.method} is wrong: {error}") from None
            return answer
        raise EditorError(f"Emacs did not answer in {seconds:g} s. It may be busy.", "editor_busy")

    def handle(self, method: str, params: Any, exchange: OpenRequest) -> Any:
        route = find_route(method)
        try:
            arguments: Any = msgspec.convert(params or {}, route.params)
        except msgspec.ValidationError as error:
            raise MagentError(f"Bad parameters for {method}: {error}", "invalid") from None
        return route.handler(ClientRequest(self, exchange), arguments)

    def _menus_changed(self) -> None:
        for shell in self.shells.values():
            shell.show(MenusChanged())


async def serve_connection(runtime: Runtime, transport: Transport) -> None:
    """Serve one client until it leaves. Its sessions go on without it."""
    async with trio.open_nursery() as nursery:
        connection = Connection(runtime, transport, nursery)
        try:
            await connection.peer.serve(connection.handle)
        finally:
            for shell in connection.adopted:
                shell.session.detach(shell)
            for clean_up in connection.on_close:
                clean_up()
            nursery.cancel_scope.cancel()
