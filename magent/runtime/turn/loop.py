"""The agent loop."""

from magent.config.errors import MagentError
from magent.content.events import Outcome
from magent.content.messages import AssistantMessage, ToolUse
from magent.content.text import one_line
from magent.content.tools import ToolResult
from magent.runtime.model.sampling import open_sampler
from magent.runtime.session.state import SessionState
from magent.runtime.turn.limits import Limits
from magent.runtime.turn.preparation import PreparedTurn, prepare
from magent.runtime.turn.submission import QueuedTurn
from magent.workspace.undo.recorder import Recorder

_UNFINISHED = ToolResult(
    "Not run: your reply was cut off before its end. Send less in each call.", "cut_off"
)


async def run_turn(state: SessionState, submission: QueuedTurn, changes: Recorder) -> Outcome:
    turn = await prepare(state, submission, changes)
    sampler, limits = await open_sampler(turn), Limits(turn)
    while True:
        if submission.steering:
            state.thread.append(submission.turn, *submission.take_steering())
        await state.thread.stored()
        reply = await sampler.sample()
        uses = await _record_and_run(turn, reply)
        if reply.ending == "refusal":
            reason = one_line(reply.refusal_reason or reply.text, 400) or "it gave no reason"
            raise MagentError(f"{reply.model} refused: {reason}", "refusal")
        if not (uses or submission.steering):
            outcome = _result(reply)
            if objection := await turn.toolbox.hooks.end_of_turn():
                state.thread.append(submission.turn, objection)
            elif not submission.steering:  # it may have come meanwhile
                return outcome
        limits.check(uses)
        if instructions := await turn.prompt.after_tools(uses):
            state.thread.append(submission.turn, instructions)


async def _record_and_run(turn: PreparedTurn, reply: AssistantMessage) -> list[ToolUse]:
    """Store the reply with its calls, as one change, and give each call its result."""
    thread, toolbox = turn.context.thread, turn.toolbox
    turn.submission.draft.discard()
    uses = [toolbox.describe(call) for call in reply.calls]
    is_last = not uses and not toolbox.hooks.has("end_of_turn")  # then the turn's end stores it
    _, *items = thread.append(turn.context.turn, reply, *uses, save=not is_last)
    if reply.ending == "stop":
        await toolbox.run(items)
    else:
        for item, use in zip(items, uses, strict=True):
            thread.update(item, "failed", ToolUse(use.call, use.title, use.kind, _UNFINISHED))
    return [item.body for item in items if isinstance(item.body, ToolUse)]


def _result(reply: AssistantMessage) -> Outcome:
    if reply.text.strip():
        return Outcome("completed", reply.text, ending=reply.ending)
    why = "reached its output limit" if reply.ending == "length" else "ended its reply"
    raise MagentError(
        f"The model {why} without an answer (empty-completion). Send the prompt again.",
        "empty-completion",
    )
