"""The root of the task tree: the shared services, and a supervisor for each open session."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

import trio

from actors.mailbox import ActorDead, Mailbox
from actors.supervisor import Escalation, supervise
from actors.tree import Name, Node, snapshot
from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.content.events import Notice
from magent.definitions.prompt.instructions import note_start
from magent.editor.origin import Origin
from magent.ledger.lock import writer_lock
from magent.ledger.model import Options
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from magent.runtime.link import Client, Link
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.messages import SessionMessage
from magent.runtime.mail.parent import ChildLink, Parent
from magent.runtime.mail.questions import Question
from magent.runtime.overview.board import Board
from magent.runtime.overview.rows import Overview
from magent.runtime.services import Services
from magent.runtime.session.actor import serve_session
from magent.runtime.session.setup import SessionSetup

R = TypeVar("R")


class Runtime(Services):
    def __init__(self, paths: Paths, store: Store, nursery: trio.Nursery) -> None:
        super().__init__(paths, store)
        self.sessions: dict[str, SessionHandle] = {}
        self.overview = Overview(paths, store, Board())
        store.on_save = touch = self.overview.board.touch
        self.backlogs.listeners.append(lambda news: touch(news.session_id))
        self._nursery = nursery

    def new_session(
        self,
        scope: Scope,
        client: Client,
        origin: Origin,
        options: Options | None = None,
        cwd: str | None = None,
    ) -> SessionHandle:
        """`cwd` is where the user was, which may be below the scope's root."""
        thread = Thread(self.store, new_header(scope, options=options or Options()))
        note_start(thread, cwd)
        thread.save()
        return self.host(thread, Link(client, origin))

    async def resume_session(
        self,
        session_id: str,
        client: Client,
        origin: Origin,
        replay: bool = False,
        adopt: Callable[[SessionHandle], None] = lambda session: None,
    ) -> SessionHandle:
        """Attach to a session, whether it is running or only stored.

        `adopt` gets it before any wait, so that a caller who is cancelled can still let it go.
        """
        while True:
            session = self.sessions.get(session_id) or self.host(session_id, Link(None, origin))
            adopt(session)
            try:
                await session.attach(client, origin, replay)
                return session
            except ActorDead:
                if self.sessions.get(session_id) is session:
                    raise  # it crashed; had it merely been closing, it could be opened again

    async def ask(self, session_id: str, question: Question[R]) -> R:
        """Put a quick question to a session. One that is only stored is opened for a moment."""
        while True:
            session = self.sessions.get(session_id) or self.host(session_id, Link(None, Origin()))
            try:
                return await session.ask(question)
            except ActorDead:
                if self.sessions.get(session_id) is session:
                    raise
            finally:
                session.close_if_abandoned()

    def host(
        self, source: Thread | str, link: Link, works_for: SessionHandle | None = None
    ) -> SessionHandle:
        """Start the actor for a new thread or a stored one's id. It is the root of its family."""
        return self._start(source, link, self._nursery, None, works_for)

    def host_child(
        self, source: Thread | str, parent: Parent, owner: trio.Nursery
    ) -> SessionHandle:
        return self._start(source, ChildLink(parent), owner, parent, parent.session)

    def tree(self) -> tuple[Node, ...]:
        return snapshot(self._nursery.parent_task)

    def _recovered(self, session_id: str) -> Thread:
        thread = Thread.load(self.store, session_id)
        thread.recover()
        return thread

    def _start(
        self,
        source: Thread | str,
        link: Link,
        owner: trio.Nursery,
        parent: Parent | None,
        works_for: SessionHandle | None,
    ) -> SessionHandle:
        with contextlib.ExitStack() as held:
            header = source.header if isinstance(source, Thread) else self.store.header(source)
            if header.kind != "child":  # a child is covered by its parent's lock
                held.enter_context(writer_lock(self.paths.state, header.id))
            elif not parent:
                raise MagentError(
                    f"Session {header.id} is a child agent's. Open {header.parent_id}, or fork it.",
                    "invalid",
                )
            thread = source if isinstance(source, Thread) else self._recovered(header.id)
            name = Name(f"session {header.id}")
            mailbox: Mailbox[SessionMessage] = held.enter_context(Mailbox(name))
            root = parent.session.root if parent else None
            depth = parent.session.depth + parent.is_agent if parent else 0
            handle = SessionHandle(header.id, header.scope, mailbox.address, root, depth)
            self.sessions[header.id] = handle
            held.callback(handle.closed.set)
            held.callback(self.sessions.pop, header.id)
            held.enter_context(self.overview.board.posting(header, link.status))
            setup = SessionSetup(self, self, handle, link, parent, works_for)
            owner.start_soon(self._supervise, held.pop_all(), setup, thread, mailbox, name=name)
        return handle

    async def _supervise(
        self,
        held: contextlib.ExitStack,
        setup: SessionSetup,
        thread: Thread,
        mailbox: Mailbox[SessionMessage],
    ) -> None:
        crashed = False

        async def incarnation() -> None:
            nonlocal thread
            if crashed:
                thread = self._recovered(thread.id)
            await serve_session(setup, thread, mailbox)

        def on_crash() -> None:
            nonlocal crashed
            crashed = True
            mailbox.fail_asks_in_hand()

        with held:
            try:
                await supervise(mailbox.name, incarnation, on_crash=on_crash)
            except Escalation as error:  # it ends here: the other sessions go on
                setup.link.show(Notice(f"{error}, and is closed. See {self.paths.log}."))


@contextlib.asynccontextmanager
async def open_runtime(paths: Paths) -> AsyncIterator[Runtime]:
    """Leaving the block ends every session, and all that they started."""
    paths.prepare()
    with contextlib.closing(Store(paths.ledger)) as store:
        try:
            async with trio.open_nursery() as nursery:
                runtime = Runtime(paths, store, nursery)
                store.serve(nursery)
                try:
                    yield runtime
                finally:
                    nursery.cancel_scope.cancel()
        except BaseExceptionGroup as group:
            if len(group.exceptions) == 1:  # the block's own error, which callers expect bare
                raise group.exceptions[0] from group.exceptions[0].__cause__
            raise
        finally:
            await runtime.sampler.aclose()
