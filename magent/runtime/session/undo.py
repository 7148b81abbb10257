"""Showing, taking back and restoring whole turns."""

import trio

from magent.config.errors import MagentError
from magent.content.blocks import typed_text
from magent.content.messages import UserMessage
from magent.content.text import one_line, printable
from magent.ledger.archive import FORKED_AFTER
from magent.ledger.model import Turn
from magent.ledger.thread import Thread
from magent.runtime.session.recording import changes_recorded
from magent.runtime.session.state import SessionState
from magent.runtime.turn.preparation import session_authority
from magent.workspace.host import open_workspace
from magent.workspace.undo.contents import Contents
from magent.workspace.undo.kept import KEPT_DAYS, KeptCopies
from magent.workspace.undo.patch import gaps, unified_patch
from magent.workspace.undo.record import NOTE_PREFIX, FileChange, TurnRecord
from magent.workspace.undo.restore import restore

_NEVER_COVERED = (
    "- Not covered: git's commits, branch, index and stash, and what commands did to ignored files"
    " or in nested repositories."
)


async def changes_as_patch(state: SessionState, whole_session: bool) -> tuple[str, list[str]]:
    await changes_recorded(state)
    turns = _standing(state.thread)
    records = [_record(state.thread, turn) for turn in (turns if whole_session else turns[-1:])]
    root, may_show = (
        open_workspace(state.scope, state.link.editor).root,
        session_authority(state).may_show,
    )
    shown = {path for record in records for path in record.files if may_show(path)}
    return await trio.to_thread.run_sync(
        unified_patch, records, _contents(state), root, shown.__contains__, abandon_on_cancel=True
    )


async def undo(state: SessionState) -> str:
    if not (turns := _standing(state.thread)):
        raise MagentError("There is no turn to undo.")
    return await _move(state, turns[-1], forward=False)


async def redo(state: SessionState) -> str:
    newest = max((turn.id for turn in _standing(state.thread)), default=0)
    if not (undone := [turn for turn in state.thread.turns[newest:] if turn.undone]):
        raise MagentError("There is nothing to redo. A new turn ends the chance to.")
    return await _move(state, max(undone, key=lambda turn: turn.undone), forward=True)


async def _move(state: SessionState, turn: Turn, forward: bool) -> str:
    workspace, record = open_workspace(state.scope, state.link.editor), _record(state.thread, turn)
    kept = KeptCopies(state.runtime.paths, workspace.root)
    restored = await restore(workspace, _contents(state), kept, record, forward)
    state.thread.set_undone(turn, not forward)
    prompt = turn.items[0].body
    words = one_line(typed_text(prompt.blocks), 60) if isinstance(prompt, UserMessage) else ""
    inside = f"{workspace.root}/"
    said = "\n".join(
        [
            f"{'Redid' if forward else 'Undid'} “{words}”.",
            *(_done(p.removeprefix(inside), change) for p, change in sorted(restored.done.items())),
            *(
                f"- Left `{p.removeprefix(inside)}` alone: {why}"
                for p, why in restored.left.items()
            ),
            *(f"- {gap}" for gap in gaps(record)),
            *([_NEVER_COVERED] * record.ran),
        ]
    )
    if kept.folder.exists():
        said += (
            f"\n\nWhat this removed or overwrote is kept for {KEPT_DAYS} days in `{kept.folder}`"
        )
    return printable(said)  # a file's name may hold anything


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


def _contents(state: SessionState) -> Contents:
    return Contents(state.runtime.paths, state.thread.id)
