"""One JSON-RPC conversation, in both directions, over any transport."""

import inspect
import itertools
from collections.abc import AsyncIterable, Awaitable, Callable
from typing import Any, Protocol

import trio
from msgspec import Struct, UnsetType, field

from actors.mailbox import ActorDead, MailboxFull, Reply
from magent.acp.transport import jsonrpc
from magent.acp.transport.outbox import Outbox
from magent.config.errors import MagentError, explain
from magent.content.ids import new_id
from magent.editor.protocol import ClientGone, EditorError

MAX_OPEN_REQUESTS = 4096


class Transport(Protocol):
    def messages(self) -> AsyncIterable[str | bytes | MagentError]:
        """Ends when the other side leaves. An error stands for a message that was unreadable."""

    async def send(self, messages: list[bytes]) -> None: ...


class OpenRequest(Struct):
    """One incoming request, until it is answered."""

    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    on_cancel: Callable[[], None] | None = None  # what `$/cancel_request` does, if not cancel it
    afterwards: Callable[[], None] | None = None  # runs once the answer has been queued


# Runs inside the reader, so that requests take effect in order. It must not wait: slow work
# is the awaitable that it returns.
Handler = Callable[[str, Any, OpenRequest], Any]


class Peer:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._life = trio.CancelScope()
        self._outbox = Outbox(on_overflow=self._life.cancel)
        self._incoming: dict[jsonrpc.RequestId, OpenRequest] = {}
        self._outgoing: dict[
            jsonrpc.RequestId, tuple[Reply[Any], Callable[[Any], None] | None]
        ] = {}
        # Ids never repeat across connections, or an old "allow" could answer a new question.
        prefix = new_id()
        self._ids = (f"{prefix}-{number}" for number in itertools.count(1))

    async def serve(self, handler: Handler) -> None:
        """Return when the client leaves, or falls too far behind."""
        try:
            with self._life:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._write)
                    async for data in self._transport.messages():
                        self._receive(data, handler, nursery)
                    with trio.move_on_after(1):  # stdout may still be open
                        await self._outbox.drained()
                    self._life.cancel()
        finally:
            self._life.cancel()
            for reply, _ in self._outgoing.values():
                reply.fail(ClientGone())

    def notify(self, method: str, params: object) -> None:
        self._post(method=method, params=params)

    async def request(
        self, method: str, params: object, on_answer: Callable[[Any], None] | None = None
    ) -> Any:
        """The result. `on_answer` gets it first, before the client's next message is read."""
        if self._life.cancel_called:
            raise ClientGone
        id = next(self._ids)
        reply: Reply[Any] = Reply()
        self._outgoing[id] = reply, on_answer
        self._post(id=id, method=method, params=params)
        try:
            return await reply
        finally:
            del self._outgoing[id]
            if not reply.settled:
                self.notify("$/cancel_request", {"requestId": id})

    def _post(self, **fields: Any) -> None:
        if not self._life.cancel_called:
            self._outbox.put(jsonrpc.encode(**fields))

    async def _write(self) -> None:
        try:
            await self._outbox.deliver(self._transport.send)
        except ClientGone:
            self._life.cancel()

    def _receive(
        self, data: str | bytes | MagentError, handler: Handler, nursery: trio.Nursery
    ) -> None:
        try:
            if isinstance(data, MagentError):
                raise data
            message = jsonrpc.decode(data)
        except MagentError as error:
            self._post(id=None, error=jsonrpc.failure(error))
            return
        if message.method is None:
            self._take_response(message)
        elif message.method == "$/cancel_request":
            self._cancel(message.params)
        else:
            self._start(message, message.method, handler, nursery)

    def _take_response(self, message: jsonrpc.Incoming) -> None:
        if isinstance(message.id, UnsetType) or message.id not in self._outgoing:
            return  # it came too late
        reply, on_answer = self._outgoing[message.id]
        if error := message.error:
            code = error.data.get("code") if isinstance(error.data, dict) else None
            reply.fail(EditorError(error.message, str(code or "editor")))
        else:
            reply.resolve(message.result)
            if on_answer:
                on_answer(message.result)

    def _cancel(self, params: Any) -> None:
        id = params.get("requestId") if isinstance(params, dict) else None
        if isinstance(id, int | str) and (exchange := self._incoming.get(id)):
            (exchange.on_cancel or exchange.scope.cancel)()

    def _start(
        self, message: jsonrpc.Incoming, method: str, handler: Handler, nursery: trio.Nursery
    ) -> None:
        exchange = OpenRequest()
        try:
            if len(nursery.child_tasks) > MAX_OPEN_REQUESTS and message.id:
                raise MagentError(f"{MAX_OPEN_REQUESTS} requests are already open.", "busy")
            result = handler(method, message.params, exchange)
        except Exception as error:
            result = error
        if inspect.isawaitable(result):
            if not isinstance(message.id, UnsetType):
                self._incoming[message.id] = exchange
            nursery.start_soon(self._finish, message, exchange, result)
        else:
            self._answer(message, exchange, result)

    async def _finish(
        self, message: jsonrpc.Incoming, exchange: OpenRequest, work: Awaitable[Any]
    ) -> None:
        result: Any = MagentError("The request was cancelled.", "cancelled")
        try:
            with exchange.scope:
                result = await work
        except Exception as error:
            result = error
        self._answer(message, exchange, result)

    def _answer(self, message: jsonrpc.Incoming, exchange: OpenRequest, result: Any) -> None:
        if isinstance(result, ActorDead | MailboxFull):
            result = MagentError(f"The {result}. Try again, or load it again.", "session")
        failure = jsonrpc.failure(explain(result)) if isinstance(result, Exception) else None
        if isinstance(message.id, UnsetType):
            return
        self._incoming.pop(message.id, None)
        if failure:
            self._post(id=message.id, error=failure)
        else:
            self._post(id=message.id, result={} if result is None else result)
            if exchange.afterwards:
                exchange.afterwards()
