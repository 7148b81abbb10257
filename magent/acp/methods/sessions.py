"""Opening, listing, configuring and closing sessions."""

import datetime
import functools
import math
from collections.abc import Awaitable
from typing import Any

from magent.acp.mcp_servers import ClientServer, as_settings
from magent.acp.mirroring import mirror_project
from magent.acp.routing import ClientRequest, FolderParams, Params, SessionParams, method
from magent.config.errors import MagentError
from magent.config.scope import find_scope
from magent.ledger.archive import fork
from magent.ledger.store import in_thread
from magent.runtime.mail.questions import SetOption

PAGE = 100


class NewSession(FolderParams, frozen=True):
    mcp_servers: tuple[ClientServer, ...] | None = None


class Reopen(SessionParams, frozen=True):
    mcp_servers: tuple[ClientServer, ...] | None = None


class Fork(Reopen, frozen=True):
    last_turn: int | None = None


class ListSessions(Params, frozen=True):
    cwd: str | None = None
    cursor: str | None = None


class SetConfigOption(SessionParams, frozen=True):
    config_id: str
    value: str


class SetMode(SessionParams, frozen=True):
    mode_id: str


@method("session/new")
async def new_session(request: ClientRequest, params: NewSession) -> dict[str, Any]:
    servers, view = as_settings(params.mcp_servers), request.connection.new_view()
    scope, origin = params.scope, params.origin
    await mirror_project(request, params, scope)
    session = request.connection.runtime.new_session(scope, view, origin, cwd=params.cwd)
    request.connection.adopt(view, session)
    try:
        return {"sessionId": view.session.id, **await view.introduce(request.exchange, servers)}
    except BaseException:  # the client never learns its id, so could never close it
        del request.connection.views[view.session.id]
        view.session.detach(view)
        raise


async def _reopen(request: ClientRequest, params: Reopen, id: str, replay: bool) -> dict[str, Any]:
    connection, servers = request.connection, as_settings(params.mcp_servers)
    view = connection.views.get(id) or connection.new_view()
    await connection.runtime.resume_session(
        id, view, params.origin, replay, functools.partial(connection.adopt, view)
    )
    await mirror_project(request, params, view.session.scope, reopening=view)
    return await view.introduce(request.exchange, servers)


@method("session/load")
async def load_session(request: ClientRequest, params: Reopen) -> dict[str, Any]:
    return await _reopen(request, params, params.session_id, replay=True)


@method("session/resume")
async def resume_session(request: ClientRequest, params: Reopen) -> dict[str, Any]:
    return await _reopen(request, params, params.session_id, replay=False)


@method("session/fork")
async def fork_session(request: ClientRequest, params: Fork) -> dict[str, Any]:
    runtime = request.connection.runtime
    copy = await in_thread(runtime.store, fork, runtime.paths, params.session_id, params.last_turn)
    return {"sessionId": copy.id, **await _reopen(request, params, copy.id, replay=False)}


@method("session/close")
async def close_session(request: ClientRequest, params: SessionParams) -> None:
    if view := request.connection.find_view(params.session_id):
        del request.connection.views[params.session_id]
        await view.session.close()


@method("session/list")
def list_sessions(request: ClientRequest, params: ListSessions) -> dict[str, Any]:
    try:
        before = float(params.cursor) if params.cursor else math.inf
    except ValueError:
        raise MagentError(f"{params.cursor!r} is not a cursor from this list.", "invalid") from None
    directory = params.cwd and find_scope(params.cwd, params.origin.is_project).directory
    headers = request.connection.runtime.store.headers(directory, before=before, limit=PAGE)
    sessions = [
        {
            "sessionId": header.id,
            "cwd": header.scope.directory,
            "title": header.title,
            "updatedAt": datetime.datetime.fromtimestamp(int(header.updated_at), datetime.UTC),
        }
        for header in headers
    ]
    more = {"nextCursor": repr(headers[-1].updated_at)} if len(headers) == PAGE else {}
    return {"sessions": sessions, **more}


@method("session/set_config_option")
def set_option(request: ClientRequest, params: SetConfigOption) -> Awaitable[dict[str, Any]]:
    """The choice is sent to the session at once, so that a prompt right behind it sees it."""
    view = request.connection.view(params.session_id)
    chosen = view.session.ask(SetOption(params.config_id, params.value))

    async def options() -> dict[str, Any]:
        await chosen
        return {"configOptions": (await view.describe())["configOptions"]}

    return options()


@method("session/set_mode")
def set_mode(request: ClientRequest, params: SetMode) -> Awaitable[None]:
    session = request.connection.view(params.session_id).session
    return session.ask(SetOption("agent", params.mode_id))
