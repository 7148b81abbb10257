"""`magent run --events`: each event as a line of JSON on standard output."""

import json
from collections.abc import Callable

import msgspec

from magent.cli.terminal import Terminal
from magent.content.events import Event, MenusChanged
from magent.runtime.mail.handle import SessionHandle


class EventLines(Terminal):
    """Progress and questions go to standard error, as they do without it."""

    _abort: Callable[[], None] | None = None

    def begin(self, session: SessionHandle) -> None:
        self._abort = session.abort
        self._print({"type": "session", "session": session.id})

    def show(self, event: Event) -> None:
        super().show(event)
        if not isinstance(event, MenusChanged):
            self._print(event)

    def _print(self, value: object) -> None:
        if not self._abort:
            return
        self.status.erase()
        try:
            print(json.dumps(msgspec.to_builtins(value)), flush=True)
        except BrokenPipeError:  # nobody reads on, so nothing more should be spent
            self._abort()
