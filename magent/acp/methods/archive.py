"""Deleting and exporting sessions, what they changed, and what they are doing."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from magent.acp.routing import ClientRequest, Params, SessionParams, method
from magent.ledger.archive import delete
from magent.ledger.export import export_stored
from magent.ledger.saves import SaveLog
from magent.ledger.store import in_thread
from magent.runtime.mail.questions import (
    GetChanges,
)


class Export(SessionParams, frozen=True):
    format: Literal["markdown", "org", "json"]


class ShowChanges(SessionParams, frozen=True):
    whole_session: bool = False


class Saved(Params, frozen=True):
    path: Annotated[str, Meta(pattern=r"\A[^\x00]+\Z")]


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


@method("_magent/session/changes")
async def session_changes(request: ClientRequest, params: ShowChanges) -> dict[str, Any]:
    session = request.connection.view(params.session_id).session
    patch = await session.ask(GetChanges(params.whole_session))
    return {"patch": patch.text, "notes": patch.notes}


@method("_magent/saved")
def file_saved(request: ClientRequest, params: Saved) -> None:
    SaveLog(request.connection.runtime.store).wrote("emacs", params.path)


@method("_magent/status")
def status(request: ClientRequest, params: Params) -> dict[str, Any]:
    return {"tree": request.connection.runtime.tree()}
