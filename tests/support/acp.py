"""An ACP client that records what it is told, and validates it."""

import contextlib
import itertools
import json
import os
import sys
from collections import defaultdict

import trio
from trio_websocket import ConnectionClosed, open_websocket_url

from actors.mailbox import Reply
from tests.support.schema import validate
from tests.support.waiting import until

MAGENT = os.path.join(os.path.dirname(sys.executable), "magent")


class AcpError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code, self.tag = error["code"], (error.get("data") or {}).get("code")


class Client:
    def __init__(self, socket):
        self.socket = socket
        self.received = []
        self.updates = defaultdict(list)
        self.asked = []  # permission requests, whole
        self.choice = "allow_once"  # None leaves them unanswered
        self._ids = itertools.count(1)
        self._pending = {}

    async def post(self, **message):
        await self.socket.send_message(json.dumps({"jsonrpc": "2.0", **message}))

    async def begin(self, method, **params):
        """Send a request. Await what this returns for the result; its `id` is the request's."""
        reply = Reply()
        reply.id = next(self._ids)
        self._pending[reply.id] = method, reply
        await self.post(id=reply.id, method=method, params=params)
        return reply

    async def call(self, method, **params):
        return await (await self.begin(method, **params))

    async def new_session(self, cwd, **params):
        params = {"mcpServers": []} | params
        return (await self.call("session/new", cwd=str(cwd), **params))["sessionId"]

    async def begin_prompt(self, session, text):
        blocks = [{"type": "text", "text": text}] if isinstance(text, str) else text
        return await self.begin("session/prompt", sessionId=session, prompt=blocks)

    async def prompt(self, session, text):
        return (await (await self.begin_prompt(session, text)))["stopReason"]

    async def cancel(self, session):
        await self.post(method="session/cancel", params={"sessionId": session})

    async def answer(self, question, option):
        outcome = {"outcome": "selected", "optionId": option}
        await self.post(id=question["id"], result={"outcome": outcome})

    def of_kind(self, session, kind):
        return [update for update in self.updates[session] if update["sessionUpdate"] == kind]

    def said(self, session):
        return "".join(u["content"]["text"] for u in self.of_kind(session, "agent_message_chunk"))

    async def listen(self):
        with contextlib.suppress(ConnectionClosed):
            while True:
                await self._receive(json.loads(await self.socket.get_message()))
        for _, reply in self._pending.values():
            reply.fail(ConnectionError("the daemon went away"))

    async def _receive(self, message):
        self.received.append(message)
        if method := message.get("method"):
            validate(method, message["params"])
            if method == "session/update":
                self.updates[message["params"]["sessionId"]].append(message["params"]["update"])
            elif method == "session/request_permission":
                self.asked.append(message)
                if self.choice:
                    await self.answer(message, self.choice)
        elif message["id"] is not None:
            method, reply = self._pending.pop(message["id"])  # a second answer fails here
            if "error" in message:
                reply.fail(AcpError(message["error"]))
            else:
                validate(method, message["result"], is_response=True)
                reply.resolve(message["result"])


@contextlib.asynccontextmanager
async def connect(home):
    await until((home / "server.json").exists)
    server = json.loads((home / "server.json").read_text())
    headers = [(b"authorization", f"Bearer {server['token']}".encode())]
    async with (
        open_websocket_url(server["url"], extra_headers=headers, max_message_size=2**26) as socket,
        trio.open_nursery() as nursery,
    ):
        client = Client(socket)
        nursery.start_soon(client.listen)
        await client.call("initialize", protocolVersion=1)
        yield client
        nursery.cancel_scope.cancel()
