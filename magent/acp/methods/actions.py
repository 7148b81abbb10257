"""Emacs's Actions: publishing, listing, running and following them."""

import contextlib
from collections.abc import Awaitable
from typing import Any

import msgspec

from magent.acp.actions import interactive, wire
from magent.acp.actions.workflow import ElispWorkflow, as_action
from magent.acp.mirroring import mirror_project
from magent.acp.routing import ClientRequest, Params, method
from magent.actions.dispatch import parse
from magent.actions.history import describe_run, list_runs
from magent.actions.invocation import Cancel, ReportProgress
from magent.config.scope import Scope


class Publish(Params, frozen=True):
    actions: list[wire.Registration]
    digests: list[tuple[str, str]]
    enabled_builtins: frozenset[str]


class ActionQuery(Params, frozen=True):
    """The one or two parameters of each small method here."""

    root: str | None = None
    afresh: bool = False
    text: str = ""
    handle: str = ""
    id: str = ""


@method("_magent/action/publish")
def publish(request: ClientRequest, params: Publish) -> None:
    actions = [as_action(request.connection, row) for row in params.actions]
    request.connection.actions.registry.publish(
        actions, dict(params.digests), params.enabled_builtins
    )


@method("_magent/action/list")
async def list_actions(request: ClientRequest, params: ActionQuery) -> dict[str, Any]:
    connection, scope = request.connection, Scope(params.root or "/", bool(params.root))
    if params.afresh:
        await mirror_project(request, params, scope)
    await connection.actions.registry.refresh(scope, connection.editor)
    rows = [
        msgspec.structs.asdict(a) for a in connection.actions.registry.visible(scope, None).values()
    ]
    for row in rows:
        del row["keeps_place"]
        workflow = row.pop("workflow")
        row["id"] = workflow.id if isinstance(workflow, ElispWorkflow) else None
    return {"actions": rows}


@method("_magent/action/parse")
def parse_input(request: ClientRequest, params: ActionQuery) -> dict[str, str]:
    return dict(zip(("name", "argument"), parse(params.text) or (), strict=False))


@method("_magent/action/run")
def run(request: ClientRequest, params: wire.StartAction) -> Awaitable[dict[str, Any]]:
    held = contextlib.ExitStack()
    # Now, so that a cancel which is read next finds it.
    scope = held.enter_context(request.connection.actions.running.requested(params.handle))

    async def until_done() -> dict[str, Any]:
        with held:
            return await interactive.run(request.connection, params, scope)

    return until_done()


@method("_magent/action/cancel")
def cancel(request: ClientRequest, params: ActionQuery) -> None:
    """`id` is an invocation's handle, or the id of its session."""
    request.connection.actions.running.tell(params.id, Cancel())


@method("_magent/action/progress")
def progress(request: ClientRequest, params: ActionQuery) -> None:
    request.connection.actions.running.tell(params.handle, ReportProgress(params.text))


@method("_magent/action/sessions")
def sessions(request: ClientRequest, params: ActionQuery) -> dict[str, Any]:
    _tell_of_next_change(request)
    return {"sessions": list_runs(request.connection.runtime)}


@method("_magent/action/session")
def session(request: ClientRequest, params: ActionQuery) -> dict[str, Any]:
    _tell_of_next_change(request)
    return describe_run(request.connection.runtime, params.id)


def _tell_of_next_change(request: ClientRequest) -> None:
    connection = request.connection

    def tell() -> None:
        connection.actions.running.on_activity = lambda: None
        connection.peer.notify("_magent/action-session/changed", {})

    connection.actions.running.on_activity = tell
