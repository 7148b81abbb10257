"""One conversation in memory. Each change is stored first, and only then announced."""

import time
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeVar

import msgspec
from msgspec.structs import replace

from actors.mailbox import Reply
from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.blocks import typed_text
from magent.content.events import Event, ItemStatus, Outcome, TitleChanged, ToolChanged
from magent.content.ids import new_id
from magent.content.messages import ItemBody, ToolUse, UserMessage
from magent.content.text import one_line
from magent.content.tools import INTERRUPTED, NOT_RUN
from magent.ledger.damage import made_whole
from magent.ledger.database import LedgerBusy
from magent.ledger.history import HistoryCache
from magent.ledger.model import (
    ITEM_MOVES,
    TURN_MOVES,
    Changes,
    Header,
    Item,
    JournalEntry,
    Options,
    ThreadStatus,
    Turn,
    may_move,
)
from magent.ledger.store import Store

T = TypeVar("T")
TITLE_WIDTH = 48


def new_header(scope: Scope, **fields: Any) -> Header:
    now = time.time()
    return Header(new_id(12), scope, now, now, **fields)


class Thread:
    """If a save fails, its changes stay in memory and go out with the next one."""

    def __init__(self, store: Store, header: Header) -> None:
        self.header = header
        self.turns: list[Turn] = []
        self.announce: Callable[[Event], None] = lambda event: None
        self.history_cache = HistoryCache()
        self._store = store
        self._notes: dict[str, bytes] = {}
        self._last_item_id = 0
        self._running: set[int] = set()  # an Action's record is a turn beside the user's
        self._submissions: dict[int, str | None] = {}  # what each open turn's events name
        self._unsaved = Changes()
        self._unannounced: list[Event] = []
        self._is_save_queued = False
        self._waiters: list[Callable[[MagentError | None], None]] = []

    @classmethod
    def load(cls, store: Store, thread_id: str) -> Self:
        """The stored thread, as it stands. Only the holder of its lock may go on to change it."""
        thread = cls(store, store.header(thread_id))
        thread.turns, thread._notes = made_whole(store.turns(thread_id)), store.notes(thread_id)
        thread._last_item_id = max((i.id for turn in thread.turns for i in turn.items), default=0)
        return thread

    @property
    def id(self) -> str:
        return self.header.id

    def recover(self) -> None:
        """End the turns that a crash left open."""
        for turn in self.turns:
            if turn.status in TURN_MOVES:
                self.end_turn(turn, Outcome("interrupted"))

    def queue_turn(
        self,
        prompt: UserMessage,
        in_context: bool = True,
        metadata: dict[str, Any] | None = None,
        submission: str | None = None,
    ) -> Turn:
        """Add a turn. It is stored by the next save, which at the latest is when it starts."""
        if not self.turns:
            self._journal("thread-started")
            self.header.title = self.header.title or one_line(
                typed_text(prompt.blocks), TITLE_WIDTH
            )
        turn = Turn(len(self.turns) + 1, "queued", time.time(), in_context, dict(metadata or {}))
        self.turns.append(turn)
        self._submissions[turn.id] = submission
        self._turn_changed(turn, "turn-queued")
        self._add(turn, prompt, "completed")
        return turn

    def start_turn(self, turn: Turn) -> None:
        if may_move(TURN_MOVES, turn.status, "in-progress"):
            turn.status = "in-progress"
            self._turn_changed(turn, "turn-started")
            self._running.add(turn.id)
            self._set_status("active")
            self.save()

    def end_turn(self, turn: Turn, outcome: Outcome, leftovers: Iterable[ItemBody] = ()) -> None:
        """Give the turn its final state, and a result to every call that lacks one."""
        never_ran = turn.status == "queued" and outcome.status == "interrupted"
        status = "dropped" if never_ran else outcome.status
        if not may_move(TURN_MOVES, turn.status, status):
            return
        for item in turn.items:
            if item.status in ITEM_MOVES:
                self._move(item, "cancelled", _cut_off(item))
        for body in leftovers:
            self._add(turn, body, "completed")
        self._running.discard(turn.id)
        self._submissions.pop(turn.id, None)
        if turn.status == "in-progress" and not self._running:
            self._set_status("system-error" if status == "failed" else "idle")
        turn.status = status
        if status == "failed":
            turn.metadata |= {"error": outcome.text, "code": outcome.code}
        self._turn_changed(turn, f"turn-{status}")
        # One abort may end a hundred children, and a commit for each is slow. So these share the
        # next commit. If that never comes, recovery marks them as interrupted all the same.
        self.save(commit=self.header.kind != "child" or status != "interrupted")
        self._store.sync_soon()

    def set_in_context(self, turn: Turn, in_context: bool) -> None:
        turn.in_context = in_context
        self.history_cache = HistoryCache()
        self._turn_changed(turn, "turn-status-changed")
        self.save()

    def set_undone(self, turn: Turn, undone: bool) -> None:
        turn.undone = self.header.last_event_seq if undone else 0
        self.history_cache = HistoryCache()
        self._turn_changed(turn, "turn-status-changed")
        self.save()

    def append(self, turn: Turn, *bodies: ItemBody, save: bool = True) -> list[Item]:
        """Store finished items, all or none. A tool call with no result starts as pending."""
        items = [
            self._add(turn, body, "pending" if _awaits_result(body) else "completed")
            for body in bodies
        ]
        if save:
            self.save()
        return items

    def begin(self, turn: Turn, body: ItemBody) -> Item:
        item = self._add(turn, body, "in-progress")
        self.save()
        return item

    def update(self, item: Item, status: ItemStatus, body: ItemBody | None = None) -> None:
        self._move(item, status, body or item.body)
        self.save()

    def choose(self, options: Options) -> None:
        self.header.options = options.over(self.header.options)
        self.save()

    def retitle(self, title: str) -> None:
        self.header.title = title
        self._unannounced.append(TitleChanged(title))
        self.save()

    def note(self, key: str, kind: type[T]) -> T | None:
        """A value that some feature keeps with the session, such as its grants."""
        stored = self._notes.get(key)
        return None if stored is None else msgspec.json.decode(stored, type=kind)

    def notes(self, prefix: str, kind: type[T]) -> list[T]:
        stored = (value for key, value in self._notes.items() if key.startswith(prefix))
        return [msgspec.json.decode(value, type=kind) for value in stored]

    def set_note(self, key: str, value: object, save: bool = True) -> None:
        """Without `save`, it is stored with the next change."""
        self._notes[key] = self._unsaved.notes[key] = msgspec.json.encode(value)
        if save:
            self.save()

    def save(self, commit: bool = True) -> None:
        """While another process has the ledger locked, this only queues the save. See `stored`."""
        if not self._is_save_queued:
            self._is_save_queued = not self._store.write_when_free(lambda: self._write(commit))

    def when_stored(self, then: Callable[[MagentError | None], None]) -> None:
        """Call `then` once every save so far is done, with the error if it failed."""
        if self._is_save_queued:
            self._waiters.append(then)
        else:
            then(None)

    async def stored(self) -> None:
        """Wait until every save so far is done."""
        if self._is_save_queued:
            done: Reply[None] = Reply()
            self.when_stored(lambda error: done.fail(error) if error else done.resolve(None))
            await done

    def _write(self, commit: bool) -> None:
        try:
            self._store.save(self.header, self._unsaved, commit)
        except LedgerBusy:
            raise
        except MagentError as error:
            self._tell_waiters(error)
            raise
        events, self._unannounced, self._unsaved = self._unannounced, [], Changes()
        for event in events:
            self.announce(event)
        self._tell_waiters(None)

    def _tell_waiters(self, error: MagentError | None) -> None:
        waiters, self._waiters, self._is_save_queued = self._waiters, [], False
        for then in waiters:
            then(error)

    def _add(self, turn: Turn, body: ItemBody, status: ItemStatus) -> Item:
        self._last_item_id += 1
        item = Item(self._last_item_id, turn.id, status, body)
        turn.items.append(item)
        self._item_changed(item, is_new=True)
        return item

    def _move(self, item: Item, status: ItemStatus, body: ItemBody) -> None:
        if may_move(ITEM_MOVES, item.status, status):
            item.status, item.body = status, body
            self._item_changed(item, is_new=False)

    def _item_changed(self, item: Item, is_new: bool) -> None:
        self._unsaved.items[item.id] = item
        if item.status in ITEM_MOVES:
            self._journal("item-started" if is_new else "item-updated", item.turn_id, item.id)
        else:
            self._journal(f"item-{item.status}", item.turn_id, item.id)
        if isinstance(item.body, ToolUse):
            submission = self._submissions.get(item.turn_id)
            self._unannounced.append(
                ToolChanged(item.body, item.status, is_new, submission=submission)
            )

    def _turn_changed(self, turn: Turn, event: str) -> None:
        self.header.updated_at = time.time()
        self._unsaved.turns[turn.id] = turn
        self._journal(event, turn.id)

    def _set_status(self, status: ThreadStatus) -> None:
        self.header.status = status
        self._journal("thread-status-changed")

    def _journal(self, event: str, turn_id: int | None = None, item_id: int | None = None) -> None:
        self.header.last_event_seq += 1
        entry = JournalEntry(self.header.last_event_seq, event, turn_id, item_id, time.time())
        self._unsaved.journal.append(entry)


def _awaits_result(body: ItemBody) -> bool:
    return isinstance(body, ToolUse) and body.result is None


def _cut_off(item: Item) -> ItemBody:
    if not isinstance(item.body, ToolUse):
        return item.body
    return replace(item.body, result=NOT_RUN if item.status == "pending" else INTERRUPTED)
