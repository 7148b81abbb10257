"""Resolves a turn's agent, authority, tools and prompt, once, before its first request."""

from collections.abc import Awaitable, Callable

from msgspec import Struct
from msgspec.structs import replace

from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.content.credentials import Masker
from magent.content.events import Notice
from magent.definitions.agents.agent import Agent
from magent.definitions.agents.roster import find_agent, roster
from magent.definitions.prompt.assembly import Prompt, assemble
from magent.definitions.skills.library import open_library
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.ledger.thread import Thread
from magent.permissions.audit import Auditor
from magent.permissions.authority import Authority
from magent.permissions.grants import Grants
from magent.permissions.guards.autorun import AutorunPlaces
from magent.runtime.jobs.children import Inheritance, JobSite, JobStarter
from magent.runtime.model.requester import Requester
from magent.runtime.queued_turn import QueuedTurn
from magent.runtime.services import Services
from magent.runtime.turn.tool_index import specs_to_send, with_loader
from magent.tools.calls.orchestrator import Toolbox
from magent.tools.catalog import is_from_server, offered
from magent.tools.kit.context import TurnContext
from magent.tools.kit.tool import Tools
from magent.workspace.host import open_workspace
from magent.workspace.undo.recorder import Recorder


class Supplies(Struct, frozen=True):
    """What a session lends to each of its turns."""

    services: Services
    thread: Thread
    grants: Grants
    jobs: JobSite
    mcp_tools: Callable[[], Awaitable[Tools]]


class PreparedTurn(Struct, frozen=True):
    queued: QueuedTurn
    agent: Agent
    options: Options
    prompt: Prompt
    toolbox: Toolbox
    requester: Requester


async def prepare(supplies: Supplies, queued: QueuedTurn, changes: Recorder) -> PreparedTurn:
    services, thread, request = supplies.services, supplies.thread, queued.request
    settings = services.settings_for(queued.user.origin)
    known = roster(thread.header.scope, services.paths)
    agent = known.find(queued.options.agent or settings.default_agent)
    options = queued.options.over(agent.options)
    context = _tool_context(supplies, queued, settings, agent, changes)
    _warn_of_project(context)
    if request.tools is None:
        wants_mcp = context.authority.offers("mcp")
    else:
        wants_mcp = any(map(is_from_server, request.tools))
    from_servers = await supplies.mcp_tools() if wants_mcp else {}
    tools = offered(context.authority, bool(context.editor), from_servers, request.tools)
    if request.tools is None:
        tools = with_loader(tools, context)
    if not queued.user.link.can_answer:
        tools.pop("ask_user", None)
    prompt = await assemble(context, agent, known, options, request.blocks, request.skills, tools)
    requester = Requester(services, settings, thread, queued.user)
    toolbox = Toolbox(tools, context)
    toolbox.specs = specs_to_send(tools, thread)
    return PreparedTurn(queued, agent, options, prompt, toolbox, requester)


def authority_outside_turn(
    agent_name: str | None,
    scope: Scope,
    settings: Settings,
    grants: Grants,
    origin: Origin,
    root: str,
) -> Authority:
    """That of the named agent, or else of the default one."""
    agent = find_agent(agent_name or settings.default_agent, scope, grants.paths)
    return authority_of(agent, settings, grants, origin, root)


def authority_of(
    agent: Agent,
    settings: Settings,
    grants: Grants,
    origin: Origin,
    root: str,
    ceiling: Authority | None = None,
) -> Authority:
    def is_skill_file(path: str) -> bool:
        return open_library(grants.scope, grants.paths, settings, origin).holds(path)

    rules, limits = agent.permissions, agent.restrictions
    return Authority(rules, settings, grants.paths, root, grants, ceiling, limits, is_skill_file)


def _warn_of_project(context: TurnContext) -> None:
    """Say once in a session, and again after a change, what is amiss with the project's files."""
    is_root = context.authority.grants.session_id == context.thread.id
    warning = is_root and context.authority.project.warning
    if warning and warning != context.thread.note("project-warning", str):
        context.thread.set_note("project-warning", warning)
        context.user.show(Notice(warning))


def _tool_context(
    supplies: Supplies, queued: QueuedTurn, settings: Settings, agent: Agent, changes: Recorder
) -> TurnContext:
    services, thread, grants = supplies.services, supplies.thread, supplies.grants
    request, user, scope = queued.request, queued.user, thread.header.scope
    keys = services.environment_for(user.origin)
    environment = services.command_environment(user.origin, settings)
    workspace = open_workspace(request.workspace or scope, user.editor)
    authority = authority_of(agent, settings, grants, user.origin, workspace.root, request.ceiling)
    child = None if thread.id == grants.session_id else thread.id
    audit = Auditor(
        services.paths, settings, scope, agent.name, grants.session_id, child, queued.turn.id
    )
    masker, options = Masker(keys), queued.options.over(agent.options)
    inheritance = Inheritance(options, authority, audit, masker, workspace, environment, changes)
    return TurnContext(
        thread=thread,
        turn=queued.turn,
        user=user,
        origin=replace(queued.origin, environment=dict(keys)),
        workspace=workspace,
        environment=environment,
        changes=changes,
        backlog=services.backlogs.of(thread.id),
        jobs=JobStarter(supplies.jobs, queued, inheritance),
        authority=authority,
        autorun=AutorunPlaces(workspace, environment),
        masker=masker,
        audit=audit,
    )
