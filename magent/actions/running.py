"""The Actions that one client has running, by the handles that it calls them by."""

import contextlib
from collections.abc import Callable, Iterator

import trio

from magent.actions.invocation import Cancel, Invocation, InvocationMessage


class RunningActions:
    def __init__(self) -> None:
        self.on_activity: Callable[[], None] = lambda: None  # an isolated session has changed
        self._invocations: dict[str, Invocation] = {}
        self._requests: dict[str, trio.CancelScope] = {}

    def tell(self, handle: str, message: InvocationMessage) -> None:
        """`handle` may also be the id of the session that an invocation runs in."""
        if isinstance(message, Cancel) and handle in self._requests:
            self._requests[handle].cancel()
            return
        for own, invocation in self._invocations.items():
            if handle in (own, invocation.session.id):
                invocation.receive(message)

    @contextlib.contextmanager
    def requested(self, handle: str) -> Iterator[trio.CancelScope]:
        """For a call that the client waits for. It can be cancelled before it has begun."""
        self._requests[handle] = trio.CancelScope()
        try:
            yield self._requests[handle]
        finally:
            self._requests.pop(handle, None)

    @contextlib.contextmanager
    def begun(self, invocation: Invocation) -> Iterator[None]:
        self._invocations[invocation.call.handle] = invocation
        try:
            yield
        finally:
            del self._invocations[invocation.call.handle]
