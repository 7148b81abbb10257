"""Emacs's Actions: publishing, listing, running and following them."""

from collections.abc import Awaitable
from typing import Any

import msgspec
import trio

from magent.acp.mirroring import mirror_project
from magent.acp.routing import ClientRequest, Params, method
from magent.actions.dispatch import parse
from magent.config.errors import MagentError
from magent.config.scope import Scope


class Publish(Params, frozen=True):
    actions: Any
    digests: list[tuple[str, str]]
    enabled_builtins: frozenset[str]


class ActionQuery(Params, frozen=True):
    """The one or two parameters of each small method here."""

    root: str | None = None
    afresh: bool = False
    text: str = ""
    handle: str = ""
    id: str = ""


class StartAction(Params, frozen=True):
    handle: str
    cwd: str
    call: Any
    session_id: str | None = None  # the project's chat


@method("_magent/action/publish")
def publish(request: ClientRequest, params: Publish) -> None:
    from magent.acp.actions import wire, workflow

    rows = _decoded(params.actions, list[wire.Registration])
    actions = [workflow.as_action(request.connection, row) for row in rows]
    request.connection.actions.publish(actions, dict(params.digests), params.enabled_builtins)


@method("_magent/action/list")
async def list_actions(request: ClientRequest, params: ActionQuery) -> dict[str, Any]:
    from magent.acp.actions.workflow import ElispWorkflow

    connection, scope = request.connection, Scope(params.root or "/", bool(params.root))
    if params.afresh:
        await mirror_project(request, params, scope)
    await connection.actions.refresh(scope, connection.runtime.paths, connection.editor)
    rows = [msgspec.structs.asdict(a) for a in connection.actions.visible(scope, None).values()]
    for row in rows:
        del row["keeps_place"]
        workflow = row.pop("workflow")
        row["id"] = workflow.id if isinstance(workflow, ElispWorkflow) else None
    return {"actions": rows}


@method("_magent/action/parse")
def parse_input(request: ClientRequest, params: ActionQuery) -> dict[str, str]:
    return dict(zip(("name", "argument"), parse(params.text) or (), strict=False))


@method("_magent/action/run")
def run(request: ClientRequest, params: StartAction) -> Awaitable[dict[str, Any]]:
    from magent.acp.actions import interactive, wire

    connection, scope = request.connection, trio.CancelScope()
    asked = _decoded(params.call, wire.RunRequest)
    connection.actions.running[params.handle] = scope.cancel  # before a cancel can be read

    async def until_done() -> dict[str, Any]:
        try:
            return await interactive.run(connection, params, asked, scope)
        finally:
            connection.actions.running.pop(params.handle, None)

    return until_done()


@method("_magent/action/cancel")
def cancel(request: ClientRequest, params: ActionQuery) -> None:
    """`id` is an invocation's handle, or the id of its session."""
    connection = request.connection
    if stop := connection.actions.running.get(params.id):
        stop()
    for invocation in connection.actions.invocations.values():
        if invocation.state.thread.id == params.id:
            invocation.state.handle.abort(invocation.id)


@method("_magent/action/progress")
def progress(request: ClientRequest, params: ActionQuery) -> None:
    if invocation := request.connection.actions.invocations.get(params.handle):
        invocation.progress(params.text)


@method("_magent/action/sessions")
def sessions(request: ClientRequest, params: ActionQuery) -> dict[str, Any]:
    from magent.actions.history import list_runs

    _tell_of_next_change(request)
    return {"sessions": list_runs(request.connection.runtime)}


@method("_magent/action/session")
def session(request: ClientRequest, params: ActionQuery) -> dict[str, Any]:
    from magent.actions.history import describe_run

    _tell_of_next_change(request)
    return describe_run(request.connection.runtime, params.id)


def _tell_of_next_change(request: ClientRequest) -> None:
    connection = request.connection

    def tell() -> None:
        connection.actions.on_activity = lambda: None
        connection.peer.notify("_magent/action-session/changed", {})

    connection.actions.on_activity = tell


def _decoded(value: Any, kind: Any) -> Any:
    """These types are defined at first use, since a start-up does not need them."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise MagentError(f"Bad parameters for an Action: {error}", "invalid") from None
