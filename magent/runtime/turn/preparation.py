"""Resolves a submission's agent, tools, model and prompt, once, before its first request."""

import functools

from msgspec import Struct

from magent.content.credentials import Masker
from magent.definitions.agents.roster import Agent, find_agent
from magent.definitions.prompt.assembly import Prompt, assemble
from magent.ledger.model import Options
from magent.permissions.authority import Authority
from magent.permissions.guards.autorun import AutorunPlaces
from magent.runtime.jobs.children import ChildAgents
from magent.runtime.jobs.hosting import ancestry
from magent.runtime.knowledge import library_of
from magent.runtime.link import Diverted
from magent.runtime.session.mcp_servers import mcp_tools
from magent.runtime.session.state import SessionState
from magent.runtime.turn.submission import QueuedTurn
from magent.tools.calls.consent import warn_of_project
from magent.tools.calls.orchestrator import Toolbox
from magent.tools.catalog import offered
from magent.tools.kit.context import TurnContext
from magent.workspace.host import open_workspace
from magent.workspace.undo.recorder import Recorder


class PreparedTurn(Struct, frozen=True):
    state: SessionState
    submission: QueuedTurn
    context: TurnContext
    agent: Agent
    options: Options
    prompt: Prompt
    toolbox: Toolbox


async def prepare(state: SessionState, submission: QueuedTurn, changes: Recorder) -> PreparedTurn:
    request, settings, paths = submission.request, state.settings, state.runtime.paths
    agent = find_agent(submission.options.agent or settings.default_agent, state.scope, paths)
    options = submission.options.over(agent.options)
    workspace = open_workspace(request.workspace or state.scope, state.link.editor)
    environment = state.command_environment(settings)
    context = TurnContext(
        paths=paths,
        settings=settings,
        thread=state.thread,
        turn=submission.turn,
        agent=agent.name,
        origin=request.origin or state.origin,
        user=Diverted(state.link, request.approver) if request.approver else state.link,
        editor=state.link.editor,
        workspace=workspace,
        authority=_authority(state, agent, workspace.root, request.ceiling),
        changes=changes,
        keys=state.environment,
        jobs=state.jobs,
        children=ChildAgents(state, request, options),
        environment=environment,
        masker=Masker(state.environment),
        autorun=AutorunPlaces(workspace, environment),
        start_work=functools.partial(state.work.start, submission.lineage),
        until_steered=submission.until_steered,
    )
    warn_of_project(context)
    if request.tools is None:
        wants_mcp = context.authority.offers("mcp")
    else:
        wants_mcp = any(name.startswith("mcp__") for name in request.tools)
    toolbox = Toolbox(
        offered(context, request.tools, await mcp_tools(state) if wants_mcp else {}), context
    )
    prompt = await assemble(context, agent, options, request.blocks, request.skills, toolbox.tools)
    return PreparedTurn(state, submission, context, agent, options, prompt, toolbox)


def session_authority(state: SessionState) -> Authority:
    """The authority of the session's own agent, outside any turn."""
    name = state.thread.header.options.agent or state.settings.default_agent
    agent = find_agent(name, state.scope, state.runtime.paths)
    return _authority(state, agent, open_workspace(state.scope, state.link.editor).root, None)


def _authority(
    state: SessionState, agent: Agent, root: str, ceiling: Authority | None
) -> Authority:
    return Authority(
        agent.permissions,
        state.settings,
        state.runtime.paths,
        root,
        state.thread,
        ceiling,
        restrictions=agent.restrictions,
        user_thread=ancestry(state)[-1].thread,
        is_skill_file=lambda path: library_of(state).holds(path),
    )
