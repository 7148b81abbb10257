"""One connected client, with its sessions and its Actions."""

from collections.abc import Callable

import trio

from magent.acp.client import AcpClient
from magent.acp.review_news import forward_review_news
from magent.acp.transport.peer import Peer
from magent.acp.view.session import SessionView
from magent.actions.dispatch import Dispatcher
from magent.config.errors import MagentError
from magent.content.events import MenusChanged
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.runtime import Runtime


class Connection(AcpClient):
    def __init__(self, runtime: Runtime, peer: Peer, nursery: trio.Nursery) -> None:
        super().__init__(peer, nursery)
        self.runtime = runtime
        self.actions = Dispatcher(runtime, on_change=self.redraw_menus)
        self.views: dict[str, SessionView] = {}  # also of sessions that another client has taken
        self.board_watch = trio.CancelScope()  # of the task that sends it the list of sessions
        self.on_close: list[Callable[[], None]] = [forward_review_news(runtime.backlogs, self)]

    def find_view(self, session_id: str | None) -> SessionView | None:
        view = self.views.get(session_id or "")
        return view if view and view.is_owner else None

    def view(self, session_id: str) -> SessionView:
        if not (view := self.find_view(session_id)):
            raise MagentError(
                f"Session {session_id} is not open on this connection. Load or resume it first.",
                "not_found",
            )
        return view

    def new_view(self) -> SessionView:
        return SessionView(self, self.actions)

    def adopt(self, view: SessionView, session: SessionHandle) -> None:
        view.session, view.is_owner = session, True
        self.views[session.id] = view

    def redraw_menus(self) -> None:
        for view in self.views.values():
            if view.is_owner:
                view.show(MenusChanged())

    def close(self) -> None:
        """Its sessions go on without it."""
        for view in self.views.values():
            view.session.detach(view)
        for clean_up in self.on_close:
            clean_up()
