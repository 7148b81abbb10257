"""What a daemon does by itself: tidying up, and ending."""

import contextlib
import signal
import time
from collections.abc import Callable

import trio

from actors.mailbox import ActorDead, MailboxFull
from magent.config.errors import MagentError
from magent.config.installation import installation
from magent.runtime.mail.questions import Describe
from magent.runtime.runtime import Runtime
from magent.tools.kit.spill import remove_expired
from magent.workspace.undo.expiry import expire_if_due

IDLE_SECONDS = 600
_POLL_SECONDS = 1
_EMPTY_SESSION_SECONDS = 90 * 24 * 3600  # for so long a shell may wait for its first prompt


async def outlived(runtime: Runtime, has_clients: Callable[[], bool]) -> None:
    """Return once nobody has used it for a while, or once it is idle and of no more use.

    That is when Magent has been upgraded, or when its state folder has been deleted.
    """
    running, last_used = installation(), trio.current_time()
    while trio.current_time() - last_used < IDLE_SECONDS:
        await trio.sleep(_POLL_SECONDS)
        if has_clients() or runtime.sessions:
            last_used = trio.current_time()
        is_stale = installation() != running or runtime.store.is_gone()
        if is_stale and not await _is_busy(runtime):
            return


async def cancel_on_signal(scope: trio.CancelScope) -> None:
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        await anext(signals)
        scope.cancel()


async def tidy_up(runtime: Runtime) -> None:
    await trio.sleep(10)
    while True:
        await trio.to_thread.run_sync(remove_expired, runtime.paths)
        await trio.to_thread.run_sync(expire_if_due, runtime.paths)
        with contextlib.suppress(MagentError):
            runtime.store.forget_empty(before=time.time() - _EMPTY_SESSION_SECONDS)
        await trio.sleep(3600)


async def _is_busy(runtime: Runtime) -> bool:
    for session in list(runtime.sessions.values()):
        with contextlib.suppress(ActorDead, MailboxFull):
            if (await session.ask(Describe())).is_busy:
                return True
    return False
