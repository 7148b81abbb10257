"""What a session changed, and what Emacs saved, which is not that."""

from typing import Annotated, Any

from msgspec import Meta

from magent.acp.routing import ClientRequest, Params, SessionParams, method
from magent.ledger.saves import SaveLog
from magent.runtime.mail.questions import GetChanges


class ShowChanges(SessionParams, frozen=True):
    whole_session: bool = False


class Saved(Params, frozen=True):
    path: Annotated[str, Meta(pattern=r"\A[^\x00]+\Z")]


@method("_magent/session/changes")
async def session_changes(request: ClientRequest, params: ShowChanges) -> dict[str, Any]:
    session = request.connection.view(params.session_id).session
    patch = await session.ask(GetChanges(params.whole_session))
    return {"patch": patch.text, "notes": patch.notes}


@method("_magent/saved")
def file_saved(request: ClientRequest, params: Saved) -> None:
    SaveLog(request.connection.runtime.store).wrote("emacs", params.path)
