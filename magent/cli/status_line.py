"""One line on a terminal that says what is going on, and for how long."""

import os
import sys
import time

import trio

from magent.content.text import one_line, unambiguous


class StatusLine:
    """It uses no escape sequence, so it also suits a dumb terminal. A pipe never sees it."""

    def __init__(self) -> None:
        self._is_shown = False
        self._activity = self.detail = ""
        self._since = 0.0

    def begin(self, activity: str) -> None:
        """With no activity, nothing is drawn."""
        if activity != self._activity:
            self._activity, self.detail, self._since = activity, "", time.monotonic()

    async def keep_drawn(self) -> None:
        while sys.stderr.isatty():
            await trio.sleep(0.25)
            if self._activity:
                seconds = time.monotonic() - self._since
                self._draw(f"{self._activity} {seconds:.0f} s  {unambiguous(self.detail)}")

    def erase(self) -> None:
        if self._is_shown:
            self._draw("")

    def _draw(self, text: str) -> None:
        room = (os.get_terminal_size(2).columns or 80) - 1
        fitted = one_line(text, room if text.isascii() else room // 2)  # some characters are wide
        print(f"\r{' ' * room}\r{fitted}", end="", file=sys.stderr, flush=True)
        self._is_shown = bool(text)
