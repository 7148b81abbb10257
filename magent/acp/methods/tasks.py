"""Starting a background task, and applying or discarding its work."""

from msgspec.structs import replace

from magent.acp.blocks import ContentBlock, to_blocks
from magent.acp.bystander import Bystander
from magent.acp.mirroring import mirror_project
from magent.acp.routing import ClientRequest, FolderParams, SessionParams, method
from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.blocks import Block, Context, Text
from magent.editor.origin import Origin
from magent.ledger.thread import Thread, new_header
from magent.permissions.project import load_project
from magent.runtime.link import Link
from magent.runtime.mail.requests import ApplyTask, Chore, DiscardTask, TurnRequest
from magent.runtime.tasks.worktree import TaskWorktree


class StartTask(FolderParams, frozen=True):
    prompt: list[ContentBlock]


@method("_magent/task/start")
async def start_task(request: ClientRequest, params: StartTask) -> dict[str, str]:
    connection, origin = request.connection, params.origin
    runtime, scope = connection.runtime, params.scope
    blocks = to_blocks(params.prompt) + _context(origin, scope)
    await mirror_project(request, params, scope)
    warning = load_project(scope, runtime.paths).warning
    environment = runtime.command_environment(origin, runtime.settings_for(origin))
    thread, bystander = Thread(runtime.store, new_header(scope)), Bystander(connection)
    (await TaskWorktree.locate(thread, connection.editor, environment)).claim()
    session = runtime.host(thread, Link(bystander, origin))
    turn = TurnRequest(blocks, origin, skills=origin.skills)
    bystander.see_out(session, connection.actions.dispatch(session, turn))
    return {"sessionId": session.id, "warning": warning}


@method("_magent/task/leave")
def leave_task(request: ClientRequest, params: SessionParams) -> None:
    """Its chat has been closed. It goes on, as it does when Emacs exits."""
    if view := request.connection.views.pop(params.session_id, None):
        view.session.detach(view)


@method("_magent/task/apply")
async def apply_task(request: ClientRequest, params: SessionParams) -> dict[str, str]:
    return await _conclude(request, params, "Apply the task.", ApplyTask())


@method("_magent/task/discard")
async def discard_task(request: ClientRequest, params: SessionParams) -> dict[str, str]:
    return await _conclude(request, params, "Discard the task.", DiscardTask())


async def _conclude(
    request: ClientRequest, params: SessionParams, words: str, chore: Chore
) -> dict[str, str]:
    bystander = Bystander(request.connection)
    session = await bystander.join(params.session_id, params.origin)
    ticket = session.submit(TurnRequest((Text(words),), in_context=False, chore=chore))
    outcome = await bystander.stay_for(session, ticket)
    if outcome.status != "completed":
        raise MagentError(outcome.text or "That was interrupted.", outcome.code or "cancelled")
    return {"text": outcome.text}


def _context(origin: Origin, scope: Scope) -> tuple[Block, ...]:
    """The origin's file is named from the root, so that the model finds the worktree's copy."""
    if not (buffer := origin.buffer):
        return ()
    file = buffer.file and buffer.file.removeprefix(f"{scope.directory}/")
    return (Context(replace(buffer, file=file, modified=False).describe()),)
