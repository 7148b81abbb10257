"""/authority, /grants and /trust."""

from magent.actions.invocation import Invocation
from magent.actions.registry import Action
from magent.config.errors import MagentError
from magent.content.events import Approval, MenusChanged
from magent.content.ids import new_id
from magent.content.markdown import fenced
from magent.content.messages import ToolUse
from magent.content.tools import ToolCall
from magent.permissions import trust
from magent.permissions.grants import Grants
from magent.runtime.session.recording import recording_changes
from magent.runtime.session.state import SessionState
from magent.runtime.turn.preparation import prepare
from magent.runtime.turn.submission import QueuedTurn
from magent.workspace.mirror.root import refresh_definitions


async def show_authority(invocation: Invocation) -> None:
    from magent.tools import report

    async def describe(state: SessionState, submission: QueuedTurn) -> str:
        async with recording_changes(state, submission) as changes:
            toolbox = (await prepare(state, submission, changes)).toolbox  # as for a prompt
        if invocation.argument:
            return await report.on_one_call(toolbox.context, invocation.argument)
        return report.on_every_tool(toolbox.context, toolbox.tools)

    await invocation.exclusively(describe)


async def manage_grants(invocation: Invocation) -> str:
    from magent.permissions.managing import carry_out

    state = invocation.state
    grants = Grants(state.runtime.paths, state.scope, state.thread)
    listing = carry_out(invocation.argument.split(), grants, state.settings)
    return f"{fenced(listing)}\nChange them with `/grants keep N` and `/grants revoke N`."


async def trust_project(invocation: Invocation) -> str:
    state = invocation.state
    scope, paths = state.scope, state.runtime.paths
    if invocation.argument == "forget":
        trust.forget(scope, paths, state.settings)
        await _take_effect(invocation)
        return "This project is no longer trusted."
    if invocation.argument:
        raise MagentError("Say /trust, or /trust forget.", "invalid")
    await refresh_definitions(scope, paths, state.settings, state.link.editor)
    found = trust.project_files(scope, paths)
    if not (review := found.review()):
        return "This project has no files that need trust."
    if found.is_trusted:
        return "This project is trusted as it is."
    use = ToolUse(ToolCall(new_id(), "trust", "{}"), "Trust this project's .magent files")
    if await state.link.approve(Approval(use, review, allow_label="Trust")) != "once":
        return "Not trusted."
    trust.trust(scope, paths, found.digest, state.settings)
    await _take_effect(invocation)
    return "Trusted until these files change."


async def _take_effect(invocation: Invocation) -> None:
    state = invocation.state
    await invocation.registry.refresh(state.scope, state.runtime.paths, state.link.editor)
    state.link.show(MenusChanged())


ACTIONS = (
    Action(
        "authority", "Show what the agent may do, and why", show_authority, "core", keeps_place=True
    ),
    Action(
        "grants",
        "List, keep or revoke what is always allowed",
        manage_grants,
        "core",
        keeps_place=True,
    ),
    Action("trust", "Review and trust this project's .magent files", trust_project, "core"),
)
