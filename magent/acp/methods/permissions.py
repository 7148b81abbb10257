"""Project trust and the audit log, for Emacs."""

import itertools
from typing import Annotated, Any

import trio
from msgspec import Meta

from magent.acp.routing import ClientRequest, FolderParams, Params, method
from magent.config.scope import Scope
from magent.permissions import audit, trust
from magent.workspace.mirror.root import refresh_definitions


class InProject(FolderParams, frozen=True):
    digest: str = ""


class ListRecords(Params, frozen=True):
    days: float = 1
    limit: Annotated[int, Meta(ge=0)] = 200
    filters: dict[audit.Filter, str] | None = None


@method("_magent/trust/review")
async def review_project(request: ClientRequest, params: InProject) -> dict[str, Any]:
    runtime, editor = request.connection.runtime, request.connection.editor
    await refresh_definitions(
        params.scope, runtime.paths, runtime.settings_for(params.origin), editor
    )
    found = trust.project_files(params.scope, runtime.paths)
    return {"digest": found.digest, "trusted": found.is_trusted, "review": found.review() or None}


@method("_magent/trust/approve")
def approve_project(request: ClientRequest, params: InProject) -> None:
    runtime = request.connection.runtime
    trust.trust(params.scope, runtime.paths, params.digest, runtime.settings_for(params.origin))
    _take_effect(request, params.scope)


@method("_magent/trust/forget")
def forget_project(request: ClientRequest, params: InProject) -> None:
    runtime = request.connection.runtime
    trust.forget(params.scope, runtime.paths, runtime.settings_for(params.origin))
    _take_effect(request, params.scope)


@method("_magent/audit/list")
async def list_records(request: ClientRequest, params: ListRecords) -> list[audit.Record]:
    records = audit.read(request.connection.runtime.paths, params.days, params.filters or {})
    return await trio.to_thread.run_sync(lambda: list(itertools.islice(records, params.limit)))


def _take_effect(request: ClientRequest, scope: Scope) -> None:
    """Load or drop the project's Actions, and redraw the menus of open chats."""
    connection = request.connection
    connection.nursery.start_soon(connection.actions.registry.discover, scope, connection.editor)
    connection.redraw_menus()
