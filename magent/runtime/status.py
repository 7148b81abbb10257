"""What a session is doing now, as data that it publishes."""

import contextlib
from collections.abc import Callable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from magent.content.events import Event, ReasoningDelta, TextDelta, ToolChanged
from magent.content.titles import in_words
from magent.tools.kit.jobs import Job

_IDLING = "Waiting for the model"


class Status(Struct, frozen=True):
    under_way: int = 0  # turns and Actions
    activity: str = ""
    questions: tuple[str, ...] = ()  # those that await the user, in the order of asking
    jobs: tuple[Job, ...] = ()  # empty while they are as the ledger has them


class Publisher:
    """Keeps one session's Status. It is on every turn's path, so it only notes what changed."""

    def __init__(self) -> None:
        self.current = Status()
        self.on_change: Callable[[], None] = lambda: None
        self._running_calls: dict[str, str] = {}

    def follow(self, event: Event) -> None:
        match event:
            case TextDelta():
                self.doing("Writing")
            case ReasoningDelta():
                self.doing("Thinking")
            case ToolChanged(use, "in-progress"):
                self._running_calls[use.call.id] = in_words(use)
                self.doing(in_words(use))
            case ToolChanged(use) if use.result:
                self._running_calls.pop(use.call.id, None)
                self.doing(next(reversed(self._running_calls.values()), _IDLING))

    def doing(self, activity: str = _IDLING) -> None:
        if activity != self.current.activity:
            self._change(activity=activity)

    def list_jobs(self, jobs: list[Job]) -> None:
        self._change(jobs=tuple(jobs))

    @contextlib.contextmanager
    def working(self, activity: str = _IDLING) -> Iterator[None]:
        self._change(under_way=self.current.under_way + 1, activity=activity)
        try:
            yield
        finally:
            self._running_calls.clear()
            self._change(under_way=self.current.under_way - 1)

    @contextlib.contextmanager
    def waiting(self, asker: str | None, subject: str) -> Iterator[None]:
        question = f"{asker}: {subject}" if asker else subject
        self._change(questions=(*self.current.questions, question))
        try:
            yield
        finally:
            others = list(self.current.questions)
            others.remove(question)
            self._change(questions=tuple(others))

    def _change(self, **fields: object) -> None:
        self.current = replace(self.current, **fields)
        self.on_change()
