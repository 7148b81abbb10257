"""Deleting and exporting sessions."""

from typing import Literal

from magent.acp.routing import ClientRequest, SessionParams, method
from magent.ledger.archive import delete
from magent.ledger.export import export_stored
from magent.ledger.store import in_thread


class Export(SessionParams, frozen=True):
    format: Literal["markdown", "org", "json"]


@method("session/delete")
async def delete_session(request: ClientRequest, params: SessionParams) -> None:
    runtime = request.connection.runtime
    request.connection.views.pop(params.session_id, None)
    if session := runtime.sessions.get(params.session_id):
        await session.close()
    await in_thread(runtime.store, delete, runtime.paths, params.session_id)
    runtime.overview.board.touch(params.session_id)


@method("_magent/session/export")
async def export_session(request: ClientRequest, params: Export) -> dict[str, str]:
    store = request.connection.runtime.store
    return {"text": await in_thread(store, export_stored, params.session_id, params.format)}
