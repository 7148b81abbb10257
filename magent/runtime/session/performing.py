"""What a turn does when its time comes: the agent loop, or a chore in its place."""

import contextlib
from collections.abc import AsyncIterator
from typing import assert_never

from msgspec.structs import replace

from magent.content.blocks import Text
from magent.content.events import Notice, Outcome, TextDelta
from magent.content.ids import new_id
from magent.content.messages import LocalReply
from magent.definitions.prompt.report import layers_table
from magent.definitions.sources import list_sources
from magent.runtime.mail import requests
from magent.runtime.model.compaction import Compactor
from magent.runtime.queued_turn import QueuedTurn
from magent.runtime.session import tasks
from magent.runtime.session.fresh_start import clear
from magent.runtime.session.state import SessionState
from magent.runtime.session.titles import name_later
from magent.runtime.turn.loop import run_turn
from magent.runtime.turn.preparation import PreparedTurn, prepare
from magent.tools import report
from magent.tools.plan.proposal import propose, stop_waiting


async def perform(state: SessionState, queued: QueuedTurn) -> Outcome:
    if notice := state.services.store.take_notice():
        queued.user.show(Notice(notice))
    await state.thread.stored()
    await state.recordings.finished()
    if not (chore := queued.request.chore):
        async with _prepared(state, queued) as turn:
            stop_waiting(turn.toolbox.context, turn.agent.name)
            outcome = await run_turn(turn)
            propose(turn.toolbox.context, turn.agent.name, outcome.text)
        name_later(state.nursery, turn.requester, queued, outcome.text)
        return outcome
    if text := await _do_chore(state, queued, chore):
        state.thread.append(queued.turn, LocalReply(text))
        await state.thread.stored()
        queued.user.show(TextDelta(new_id(), text))
    return Outcome("completed", text)


async def _do_chore(state: SessionState, queued: QueuedTurn, chore: requests.Chore) -> str:
    match chore:
        case requests.Say(text):
            return text
        case requests.Undo():
            return await state.history().undo()
        case requests.Redo():
            return await state.history().redo()
        case requests.Compact(instruction):
            requester = state.requester(queued.user.submission)
            return await Compactor(requester, queued.turn).compact_all(instruction)
        case requests.Clear():
            return clear(state.thread, queued)
        case requests.ShowContext(prompt):
            attachments = (block for block in queued.request.blocks if not isinstance(block, Text))
            queued.request = replace(queued.request, blocks=(Text(prompt), *attachments))
            async with _prepared(state, queued) as turn:
                table = layers_table(turn.prompt.layers, turn.toolbox.specs)
                return f"{table}\n{list_sources(turn.toolbox.context)}".rstrip()
        case requests.ShowAuthority(question):
            async with _prepared(state, queued) as turn:
                if question:
                    return await report.on_one_call(turn.toolbox.context, question)
                return report.on_every_tool(turn.toolbox.context, turn.toolbox.tools)
        case requests.ApplyTask() | requests.DiscardTask():
            return await tasks.conclude(state, queued.turn.id, chore)
        case _:
            assert_never(chore)


@contextlib.asynccontextmanager
async def _prepared(state: SessionState, queued: QueuedTurn) -> AsyncIterator[PreparedTurn]:
    def environment() -> dict[str, str]:
        return state.services.command_environment(state.link.origin, state.settings)

    await tasks.prepare_worktree(state, queued)
    scope = queued.request.workspace or state.scope
    with state.recordings.of_turn(queued.turn.id, scope, environment) as changes:
        yield await prepare(state.supplies(), queued, changes)
