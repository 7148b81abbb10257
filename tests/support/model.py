"""A model server on loopback that plays a script. It is the one thing that tests fake."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """`raw` is sent as it is. With `hang`, the stream stalls after `text` and `reasoning`."""

    text: str | list[str] = ""
    calls: list[tuple[str, dict | str]] = field(default_factory=list)
    reasoning: str = ""
    finish: str | None = None
    hang: bool = False
    raw: bytes | None = None
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    usage: dict | None = None
    gate: threading.Event | None = None  # nothing is sent until it is set


def call(name, /, **arguments):
    return Reply(calls=[(name, arguments)])


def sse(*chunks):
    return b"".join(
        f"data: {chunk if isinstance(chunk, str) else json.dumps(chunk)}\n\n".encode()
        for chunk in chunks
    )


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def chat_stream(reply):
    pieces = [reply.text] if isinstance(reply.text, str) else reply.text
    chunks = [delta(reasoning_content=reply.reasoning), *(delta(content=p) for p in pieces)]
    if reply.hang:
        return sse(*chunks)
    for index, (name, arguments) in enumerate(reply.calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": name, "arguments": text}
        chunks.append(delta(tool_calls=[{"index": index, "id": f"c{index}", "function": function}]))
    usage = reply.usage or {"prompt_tokens": 10, "completion_tokens": 5}
    return sse(*chunks, delta(reply.finish or "stop") | {"usage": usage}, "[DONE]")


def history_problem(messages):
    """What a strict provider would refuse in this history, if anything."""
    unanswered = []
    for message in messages:
        if message["role"] == "tool":
            if not unanswered or message["tool_call_id"] != unanswered.pop(0):
                return f"a result out of place: {message}"
        elif unanswered:
            return f"calls with no result: {unanswered}"
        else:
            unanswered = [each["id"] for each in message.get("tool_calls", [])]
        if not message.get("content") and not message.get("tool_calls"):
            return f"an empty message: {message}"
    return f"calls with no result: {unanswered}" if unanswered else None


class Model:
    """Answers from `replies` in order, then from `script`. A malformed history gets a 400."""

    def __init__(self):
        self.replies = deque()
        self.script = lambda body: Reply("Done.")
        self.requests, self.bodies, self.headers, self.paths = [], [], [], []
        self.keeps_requests = True
        self.hung_up = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, *replies):
        """Each is a Reply, a text, or a function from the request's body to either."""
        self.replies.extend(replies)

    def messages(self, role=None):
        """Those of the latest request."""
        return [m for m in self.requests[-1]["messages"] if role in (None, m["role"])]

    def results(self):
        return [message["content"] for message in self.messages("tool")]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, headers, data):
        body = json.loads(data)
        if self.keeps_requests:
            self.paths.append(path)
            self.headers.append(headers)
            self.bodies.append(data)
            self.requests.append(body)
        if path.endswith("/chat/completions") and (problem := history_problem(body["messages"])):
            return Reply(status=400, raw=json.dumps({"error": {"message": problem}}).encode())
        reply = self.replies.popleft() if self.replies else self.script
        reply = reply(body) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.server.model.hung_up.set()

    def do_POST(self):
        model = self.server.model
        data = self.rfile.read(int(self.headers["content-length"]))
        if len(data) < int(self.headers["content-length"]):
            raise ConnectionError("the client left in the middle of its request")
        reply = model.answer(self.path, {k.lower(): v for k, v in self.headers.items()}, data)
        if reply.gate:
            reply.gate.wait(60)
        body = chat_stream(reply) if reply.raw is None else reply.raw
        kind = "text/event-stream" if reply.status == 200 else "application/json"
        self.send_response(reply.status)
        for name, value in {"content-type": kind, **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", len(body) + reply.hang)
        self.end_headers()
        self.wfile.write(body)
        if reply.hang:
            self.rfile.read()
            model.hung_up.set()

    def log_message(self, *_):
        pass
