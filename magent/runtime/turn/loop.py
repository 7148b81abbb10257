"""The agent loop."""

from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.events import Outcome
from magent.content.messages import AssistantMessage, ToolUse
from magent.content.text import one_line
from magent.content.tools import ToolResult
from magent.ledger.model import Options
from magent.runtime.model.clearing import Clearer
from magent.runtime.model.compaction import Compactor
from magent.runtime.model.sampling import TurnSampler
from magent.runtime.turn.briefing import TurnBriefing
from magent.runtime.turn.limits import Limits
from magent.runtime.turn.preparation import PreparedTurn
from magent.runtime.turn.tool_index import specs_to_send
from magent.tools.kit.file_news import tell_file_news

_UNFINISHED = ToolResult(
    "Not run: your reply was cut off before its end. Send less in each call.", "cut_off"
)


async def run_turn(turn: PreparedTurn) -> Outcome:
    thread, queued = turn.requester.thread, turn.queued
    briefing = TurnBriefing(turn.prompt, turn.toolbox)
    limits = Limits(turn.requester.settings, turn.agent)
    clearer, sampler = await _open_model(turn, briefing)
    await briefing.restore()
    uses: list[ToolUse] = []
    while True:
        await tell_file_news(turn.toolbox.context, uses)
        if queued.steering:
            thread.append(queued.turn, *queued.take_steering())
        briefing.deliver()
        await clearer.clear_if_due()
        await thread.stored()
        reply = await sampler.sample(queued.draft)
        briefing.mark_read()
        uses = await _record_and_run(turn, reply)
        if reply.ending == "refusal":
            reason = one_line(reply.refusal_reason or reply.text, 400) or "it gave no reason"
            raise MagentError(f"{reply.model} refused: {reason}", "refusal")
        if not (uses or queued.steering):
            outcome = _result(reply)
            if objection := await turn.toolbox.hooks.end_of_turn():
                thread.append(queued.turn, objection)
            elif not queued.steering:  # it may have come meanwhile
                return outcome
        limits.check(uses)
        await briefing.after_tools(uses)
        if (specs := specs_to_send(turn.toolbox.tools, thread)) != turn.toolbox.specs:
            turn.toolbox.specs = specs
            clearer, sampler = await _open_model(turn, briefing)


async def _open_model(turn: PreparedTurn, briefing: TurnBriefing) -> tuple[Clearer, TurnSampler]:
    requester, queued, name = turn.requester, turn.queued, turn.options.model
    if not name:
        model = await requester.models.default()
    elif queued.options.model and requester.thread.header.kind != "child":
        model = await requester.models.named(name)
    else:  # it is from an agent's file
        model = await requester.models.wished(name)
    options = turn.options.over(Options(effort=requester.settings.default_effort))
    request = requester.tuned(model, turn.prompt.system, options, turn.agent)
    request = replace(request, tools=turn.toolbox.specs, cache_key=requester.thread.id)
    compactor = Compactor(requester, queued.turn, briefing)
    sampler = TurnSampler(requester, compactor, queued.turn, request, is_default_model=not name)
    return Clearer(requester, queued.turn, request), sampler


async def _record_and_run(turn: PreparedTurn, reply: AssistantMessage) -> list[ToolUse]:
    """Store the reply with its calls, as one change, and give each call its result."""
    thread, toolbox = turn.requester.thread, turn.toolbox
    turn.queued.draft.discard()
    uses = [toolbox.describe(call) for call in reply.calls]
    is_last = not uses and not toolbox.hooks.has("end_of_turn")  # then the turn's end stores it
    _, *items = thread.append(turn.queued.turn, reply, *uses, save=not is_last)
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
