"""Showing, taking back and restoring whole turns."""

import contextlib
from collections.abc import Callable, Collection

import trio

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.content.blocks import typed_text
from magent.content.messages import UserMessage
from magent.content.text import one_line, printable
from magent.ledger.archive import FORKED_AFTER
from magent.ledger.model import Turn
from magent.ledger.thread import Thread
from magent.runtime.mail.answers import Patch
from magent.workspace.protocol import Workspace
from magent.workspace.revisions import find_revision
from magent.workspace.undo.kept import KEPT_DAYS, KeptCopies
from magent.workspace.undo.patch import gaps, unified_patch
from magent.workspace.undo.record import NOTE_PREFIX, FileChange, TurnRecord
from magent.workspace.undo.restore import restore
from magent.workspace.undo.review.backlog import Backlog
from magent.workspace.undo.review.rejections import remainder

_NEVER_COVERED = (
    "- Not covered: git's commits, branch, index and stash, and what commands did to ignored files"
    " or in nested repositories."
)


class ChangeHistory:
    def __init__(
        self, paths: Paths, thread: Thread, workspace: Workspace, backlog: Backlog
    ) -> None:
        self._paths, self._thread, self._workspace = paths, thread, workspace
        self._backlog, self._contents = backlog, backlog.contents

    async def patch(self, whole_session: bool, may_show: Callable[[str], bool]) -> Patch:
        turns = _standing(self._thread)
        records = [_record(self._thread, turn) for turn in turns]
        if not whole_session:
            records = _from_latest_change(records)
        shown = {path for record in records for path in record.files if may_show(path)}
        arguments = records, self._contents, self._workspace.root, shown.__contains__
        return Patch(
            *await trio.to_thread.run_sync(unified_patch, *arguments, abandon_on_cancel=True)
        )

    async def undo(self) -> str:
        if not (turns := _standing(self._thread)):
            raise MagentError("There is no turn to undo.")
        return await self._move(turns[-1], forward=False)

    async def redo(self) -> str:
        newest = max((turn.id for turn in _standing(self._thread)), default=0)
        if not (undone := [turn for turn in self._thread.turns[newest:] if turn.undone]):
            raise MagentError("There is nothing to redo. A new turn ends the chance to.")
        return await self._move(max(undone, key=lambda turn: turn.undone), forward=True)

    async def _move(self, turn: Turn, forward: bool) -> str:
        record, inside = _record(self._thread, turn), f"{self._workspace.root}/"
        kept = KeptCopies(self._paths, self._workspace.root)
        async with self._backlog.lock:
            if not forward:
                await self._drop_rejected(record)
            restored = await restore(self._workspace, self._contents, kept, record, forward)
            self._update_backlog(record, restored.done, forward)
            self._thread.set_undone(turn, not forward)
        if record.files:
            await self._backlog.pin(record)
        prompt = turn.items[0].body
        words = one_line(typed_text(prompt.blocks), 60) if isinstance(prompt, UserMessage) else ""
        lines = [
            f"{'Redid' if forward else 'Undid'} “{words}”.",
            *(_done(p.removeprefix(inside), change) for p, change in sorted(restored.done.items())),
            *(
                f"- Left `{p.removeprefix(inside)}` alone: {why}"
                for p, why in sorted(restored.left.items())
            ),
            *(f"- {gap}" for gap in gaps(record)),
            *([_NEVER_COVERED] * record.ran),
        ]
        if kept.folder.exists():
            place = f"{KEPT_DAYS} days in `{kept.folder}`"
            lines += "", f"What this removed or overwrote is kept for {place}"
        return printable("\n".join(lines))  # a file's name may hold anything

    async def _drop_rejected(self, record: TurnRecord) -> None:
        """A rejection is no edit of the user's to protect, and /redo must not bring it back."""
        verdicts = self._backlog.verdicts
        for path in record.files.keys() & {path for each in verdicts for path in each.writes}:
            rest = await trio.to_thread.run_sync(
                remainder, path, record.files[path], verdicts, self._contents
            )
            with contextlib.suppress(MagentError, OSError):  # restoring it will say what is wrong
                now = await self._workspace.read(path)
                if rest.after == (None if now is None else await find_revision(now)):
                    record.files[path] = rest
                    self._thread.set_note(f"{NOTE_PREFIX}{record.turn}", record, save=False)

    def _update_backlog(self, record: TurnRecord, moved: Collection[str], forward: bool) -> None:
        backlog = self._backlog
        for path in moved:
            change = record.files[path]
            if forward:
                backlog.add(path, change)
            else:
                backlog.undone(path, change, record.turn)
            backlog.hearing.moved(path, change.after if forward else change.before)
        if moved:
            backlog.save()
            backlog.hearing.save()
            backlog.announce(moved)


def _from_latest_change(records: list[TurnRecord]) -> list[TurnRecord]:
    """The turns after it changed nothing, but may have something to say of what is unknown."""
    changing = (
        index
        for index, record in enumerate(records)
        if any(c.before != c.after or c.unconfirmed or c.inferred for c in record.files.values())
    )
    return records[max(changing, default=-1) :]


def _done(name: str, change: FileChange) -> str:
    mark = " (inferred: it changed while a command ran)" if change.inferred else ""
    return f"- {'Restored' if change.before else 'Deleted'} `{name}`{mark}"


def _standing(thread: Thread) -> list[Turn]:
    """The turns that have run and not been undone, without Magent's own local replies."""
    return [
        turn
        for turn in thread.turns
        if turn.status in ("completed", "interrupted", "failed")
        and not turn.undone
        and (turn.in_context or _record(thread, turn).files)
    ]


def _record(thread: Thread, turn: Turn) -> TurnRecord:
    if turn.id <= (thread.note(FORKED_AFTER, int) or 0):
        gap = "What turns from before the fork did to files is known only to the first session."
        return TurnRecord(turn.id, uncovered=[gap])
    return thread.note(f"{NOTE_PREFIX}{turn.id}", TurnRecord) or TurnRecord(turn.id)
