import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from magent.content.events import TextDelta
from magent.ledger.model import Options
from tests.support.model import Reply, delta, sse
from tests.support.waiting import until
from tests.support.wires import provider


@pytest.fixture
def stalling():
    """A server that sends one real event, and then only keep-alives."""
    hung_up = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
            is_chat = self.path.endswith("completions")
            block = {"type": "content_block_delta", "index": 0, "delta": {"text": "One"}}
            try:
                self.wfile.write(sse(delta(content="One") if is_chat else block))
                while True:
                    self.wfile.write(b": ping\n\n" + sse(delta() if is_chat else {"type": "ping"}))
                    time.sleep(0.01)
            except OSError:
                hung_up.set()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", hung_up
        server.shutdown()


@pytest.mark.parametrize("api", ["openai-chat", "anthropic"])
async def test_keep_alives_do_not_put_off_the_idle_deadline(chat, configure, stalling, api):
    url, hung_up = stalling
    configure(f"request_timeout = 0.5\nmax_retries = 0\n{provider(api, url)}")
    outcome = await chat.ask(options=Options(model=f"my-{api}/a"))
    assert "nothing arrived for 0.5 s" in outcome.text
    await until(hung_up.is_set)


async def test_cancelling_a_stalled_stream_closes_its_connection(chat, configure, stalling):
    url, hung_up = stalling
    configure(provider("openai-chat", url))
    ticket = chat.submit("Go.", options=Options(model="my-openai-chat/a"))
    await until(lambda: any(isinstance(event, TextDelta) for event in chat.events))
    chat.session.abort()
    assert (await ticket.outcome).status == "interrupted"
    await until(hung_up.is_set)


async def test_a_finished_reply_counts_though_its_connection_stays_open(chat, model):
    model.will(Reply(raw=sse(delta("stop", content="Whole."), "[DONE]"), hang=True))
    assert (await chat.ask()).text == "Whole."


async def test_a_page_instead_of_a_stream_points_at_the_settings(chat, model):
    model.will(Reply(raw=b"<h1>Welcome</h1>", headers={"content-type": "text/html"}))
    outcome = await chat.ask()
    assert "base_url" in outcome.text and "Welcome" in outcome.text
