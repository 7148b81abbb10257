"""/authority, /grants and /trust."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.content.events import Approval, MenusChanged
from magent.content.ids import new_id
from magent.content.markdown import fenced
from magent.content.messages import ToolUse
from magent.content.tools import ToolCall
from magent.permissions import trust
from magent.runtime.mail.questions import ManageGrants
from magent.runtime.mail.requests import ShowAuthority
from magent.workspace.mirror.root import refresh_definitions


async def show_authority(invocation: Invocation) -> None:
    await invocation.end_with(ShowAuthority(invocation.argument))


async def manage_grants(invocation: Invocation) -> str:
    listing = await invocation.session.ask(ManageGrants(invocation.argument.split()))
    return f"{fenced(listing)}\nChange them with `/grants keep N` and `/grants revoke N`."


async def trust_project(invocation: Invocation) -> str:
    venue = invocation.venue
    scope, paths = venue.session.scope, venue.runtime.paths
    if invocation.argument == "forget":
        trust.forget(scope, paths, venue.settings)
        await _take_effect(invocation)
        return "This project is no longer trusted."
    if invocation.argument:
        raise MagentError("Say /trust, or /trust forget.", "invalid")
    await refresh_definitions(scope, paths, venue.settings, venue.user.editor)
    found = trust.project_files(scope, paths)
    if not (review := found.review()):
        return "This project has no files that need trust."
    if found.is_trusted:
        return "This project is trusted as it is."
    use = ToolUse(ToolCall(new_id(), "trust", "{}"), "Trust this project's files")
    if await venue.user.approve(Approval(use, review, allow_label="Trust")) != "once":
        return "Not trusted."
    trust.trust(scope, paths, found.digest, venue.settings)
    await _take_effect(invocation)
    return "Trusted until these files change."


async def _take_effect(invocation: Invocation) -> None:
    await invocation.venue.refresh_registry()
    invocation.user.show(MenusChanged())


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
    Action("trust", "Review and trust this project's files", trust_project, "core"),
)
