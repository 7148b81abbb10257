"""The root of the task tree: the shared services, and a supervisor for each open session."""

import contextlib
from collections.abc import AsyncIterator, Callable

import trio

from actors.mailbox import ActorDead, Mailbox
from actors.supervisor import Escalation, supervise
from actors.tree import Name, Node, snapshot
from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.config.settings import SettingsFile
from magent.content.events import Notice
from magent.editor.origin import Origin
from magent.ledger.lock import writer_lock
from magent.ledger.model import Options
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from magent.providers.sampler import Sampler
from magent.runtime.link import Client, Link
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.messages import SessionMessage
from magent.runtime.session.actor import serve_session
from magent.workspace.processes.environment import own_environment


class Runtime:
    def __init__(self, paths: Paths, store: Store, nursery: trio.Nursery) -> None:
        self.paths, self.store = paths, store
        self.settings = SettingsFile(paths.settings)
        self.sampler = Sampler()
        self.environment = own_environment()
        self.sessions: dict[str, SessionHandle] = {}
        self._nursery = nursery

    def new_session(
        self, scope: Scope, client: Client, origin: Origin, options: Options | None = None
    ) -> SessionHandle:
        thread = Thread(self.store, new_header(scope, options=options or Options()))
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

    def host(
        self, source: Thread | str, link: Link, owner: trio.Nursery | None = None
    ) -> SessionHandle:
        """Start the actor for a new thread or a stored one's id, under `owner` or the runtime."""
        with contextlib.ExitStack() as held:
            header = source.header if isinstance(source, Thread) else self.store.header(source)
            if header.kind != "child":  # a child is covered by its parent's lock
                held.enter_context(writer_lock(self.paths.state, header.id))
            elif not owner:
                raise MagentError(
                    f"SessionHandle {header.id} is a child agent's. Open {header.parent_id}, or fork it.",
                    "invalid",
                )
            thread = source if isinstance(source, Thread) else self._recovered(header.id)
            name = Name(f"session {header.id}")
            mailbox: Mailbox[SessionMessage] = held.enter_context(Mailbox(name))
            session = self.sessions[header.id] = SessionHandle(
                header.id, header.scope, mailbox.address
            )
            held.callback(session.closed.set)
            held.callback(self.sessions.pop, header.id)
            (owner or self._nursery).start_soon(
                self._supervise, held.pop_all(), session, mailbox, thread, link, name=name
            )
        return session

    def tree(self) -> tuple[Node, ...]:
        return snapshot(self._nursery.parent_task)

    def _recovered(self, session_id: str) -> Thread:
        thread = Thread.load(self.store, session_id)
        thread.recover()
        return thread

    async def _supervise(
        self,
        held: contextlib.ExitStack,
        session: SessionHandle,
        mailbox: Mailbox[SessionMessage],
        thread: Thread,
        link: Link,
    ) -> None:
        crashed = False

        async def incarnation() -> None:
            nonlocal thread
            if crashed:
                thread = self._recovered(session.id)
            await serve_session(self, session, mailbox, thread, link)

        def on_crash() -> None:
            nonlocal crashed
            crashed = True
            mailbox.fail_asks_in_hand()

        with held:
            try:
                await supervise(mailbox.name, incarnation, on_crash=on_crash)
            except Escalation as error:  # it ends here: the other sessions go on
                link.show(Notice(f"{error}, and is closed. See {self.paths.log}."))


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
