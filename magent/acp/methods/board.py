"""What the list of sessions asks. None of it needs the session to be open in a chat."""

import itertools
from typing import Annotated

import trio
from msgspec import Meta
from msgspec.structs import replace

from magent.acp.bystander import Bystander
from magent.acp.routing import ClientRequest, Params, SessionParams, method
from magent.config.errors import MagentError, explain
from magent.content.blocks import Text
from magent.content.text import one_line, printable, unambiguous
from magent.ledger.archive import fork, search
from magent.ledger.store import Store, in_thread
from magent.runtime.mail.questions import MarkRead, Retitle
from magent.runtime.mail.requests import TurnRequest
from magent.runtime.overview.following import Update, follow, rows_of
from magent.runtime.overview.rows import BoardRow

_MOST_FOUND = 100
_TITLE_WIDTH = 200


class Watch(Params, frozen=True):
    recent: Annotated[int, Meta(ge=0, le=10**6)] = 0


class Search(Params, frozen=True):
    words: str


class TextParams(SessionParams, frozen=True):
    text: Annotated[str, Meta(pattern=r"\S")]


@method("_magent/board/watch")
def watch(request: ClientRequest, params: Watch) -> None:
    """Send the rows from now on, in place of any earlier watch."""
    connection = request.connection
    connection.board_watch.cancel()
    scope = connection.board_watch = trio.CancelScope()

    def send(update: Update) -> None:
        if not scope.cancel_called:
            connection.peer.notify("_magent/board/changed", update)

    async def keep_current() -> None:
        try:
            with scope:
                await follow(connection.runtime.overview, params.recent, send)
        except Exception as error:  # the crash boundary: the list stops, the connection lives
            send(Update([], problem=str(explain(error))))

    connection.nursery.start_soon(keep_current)


@method("_magent/board/open")
async def open_sessions(request: ClientRequest, params: Params) -> dict[str, list[BoardRow]]:
    runtime = request.connection.runtime
    rows = await rows_of(runtime.overview, list(runtime.sessions))
    return {"rows": list(filter(None, rows.values()))}


@method("_magent/board/row")
async def one_row(request: ClientRequest, params: SessionParams) -> BoardRow:
    (row,) = (await rows_of(request.connection.runtime.overview, [params.session_id])).values()
    if not row:
        raise MagentError(f"There is no session {params.session_id!r}.", "not_found")
    return row


@method("_magent/board/search")
async def search_sessions(request: ClientRequest, params: Search) -> dict[str, object]:
    def find(store: Store) -> dict[str, str]:
        matches = search(store, params.words, None, trio.from_thread.check_cancelled)
        return {header.id: text for header, text in itertools.islice(matches, _MOST_FOUND)}

    runtime = request.connection.runtime
    found = await in_thread(runtime.store, find)
    rows = await rows_of(runtime.overview, found)
    return {
        "rows": [replace(row, activity=unambiguous(found[id])) for id, row in rows.items() if row],
        "has_more": len(found) == _MOST_FOUND,
    }


@method("_magent/board/read")
async def mark_read(request: ClientRequest, params: SessionParams) -> None:
    await request.connection.runtime.ask(params.session_id, MarkRead())


@method("_magent/board/rename")
async def rename(request: ClientRequest, params: TextParams) -> None:
    title = printable(one_line(params.text, _TITLE_WIDTH))
    await request.connection.runtime.ask(params.session_id, Retitle(title))


@method("_magent/board/fork")
async def fork_session(request: ClientRequest, params: SessionParams) -> dict[str, str]:
    runtime = request.connection.runtime
    return {
        "sessionId": (await in_thread(runtime.store, fork, runtime.paths, params.session_id)).id
    }


@method("_magent/board/interrupt")
def interrupt(request: ClientRequest, params: SessionParams) -> None:
    if not (session := request.connection.runtime.sessions.get(params.session_id)):
        raise MagentError("That session is not running in this daemon.", "not_found")
    session.abort()


@method("_magent/board/tell")
async def tell(request: ClientRequest, params: TextParams) -> dict[str, str]:
    """Steer the running turn or, if there is none, start one."""
    connection, blocks = request.connection, (Text(params.text),)
    running = connection.runtime.sessions.get(params.session_id)
    if running and await running.steer(blocks):
        return {"outcome": "steered"}
    bystander = Bystander(connection)
    session = await bystander.join(params.session_id, params.origin)
    ticket = connection.actions.dispatch(session, TurnRequest(blocks, params.sent_origin))
    bystander.see_out(session, ticket)
    return {"outcome": "started"}
