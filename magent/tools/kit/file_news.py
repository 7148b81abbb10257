"""Tells the model what happened to its files that it did not do itself."""

from collections.abc import Sequence

from magent.content.messages import ToolUse
from magent.ledger.notes import leave_note
from magent.tools.kit.context import TurnContext


async def tell_file_news(context: TurnContext, last_round: Sequence[ToolUse]) -> None:
    """Call before each request."""
    hearing, thread, workspace = context.backlog.hearing, context.thread, context.workspace
    if not context.turn.in_context:
        return
    # Looking at another host is slow, so that is done as a turn begins, and after commands.
    if not (workspace.remote and last_round) or any(use.kind == "execute" for use in last_round):
        await hearing.look(workspace, context.changes.is_own_doing)
    news = await hearing.tell(
        context.turn.id,
        lambda turn: not thread.turns[turn - 1].undone,
        workspace.root,
        context.authority.may_show,
        context.masker,
    )
    if news:
        leave_note(thread, news)
