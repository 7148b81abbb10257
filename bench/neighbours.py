"""A plain turn's delay while another session works hard, and whether resources level off."""

import argparse
import json
import statistics
from http.server import BaseHTTPRequestHandler, HTTPServer
from multiprocessing import Process

import psutil
import trio

from bench.harness import print_table, scratch, timed_ms
from tests.support import acp
from tests.support.daemon import Daemon
from tests.support.model import call


def script(body):
    """A prompt that is JSON names a tool and its arguments."""
    last = body["messages"][-1]
    if last["role"] == "user" and last["content"].startswith("["):
        name, arguments = json.loads(last["content"].partition("\n")[0])
        return call(name, **arguments)
    return last["content"][:200] if last["content"].startswith("Error") else "Done."


class BigPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.end_headers()
        self.wfile.write(b"<html><body>" + b"<p>Some words of a paragraph.</p>" * 160_000)

    def log_message(self, *_):
        pass


async def percentile_while(client, project, work):
    """The 99th percentile of 300 plain turns, while another session repeats `work`."""

    async def hog():
        while True:
            session = await client.new_session(project)
            await client.prompt(session, json.dumps(work))
            assert client.said(session) == "Done.", client.said(session)

    times = []
    async with trio.open_nursery() as nursery:
        if work:
            nursery.start_soon(hog)
        for _ in range(15):
            session = await client.new_session(project)
            for _ in range(20):
                times.append(await timed_ms(client.prompt(session, "Hello.")))
                await trio.sleep(0.01)
        nursery.cancel_scope.cancel()
    for session in list(client.updates):
        await client.call("session/close", sessionId=session)
    return statistics.quantiles(times, n=100)[98]


async def resources(client, process, project):
    """After each 250 sessions of 10 turns."""
    for batch in range(1, 5):
        for _ in range(250):
            session = await client.new_session(project)
            for _ in range(10):
                await client.prompt(session, "Hello.")
            await client.call("session/close", sessionId=session)
        client.received.clear()
        tasks = len((await client.call("_magent/status"))["tree"])
        yield f"{batch * 2500:,}", process.memory_info().rss / 2**20, tasks, process.num_fds()


async def measure(home, project, tree, url):
    works = {
        "Nothing": None,
        "Greps the tree": ["grep", {"pattern": "no such words", "path": tree}],
        "Opens a 5 MB page": ["web_open", {"url": url}],
        "Prints 1 GB": ["bash", {"command": "yes | head -c 1G; true"}],
    }
    daemon = Daemon(home)
    async with daemon.connect() as client:
        rows = [(name, await percentile_while(client, project, w)) for name, w in works.items()]
        print_table(["While another session", "Plain turn, 99th percentile, ms"], rows)
        print()
        rows = [row async for row in resources(client, psutil.Process(daemon.process.pid), project)]
        print_table(["Turns, ten to a session", "MB", "Named tasks", "Descriptors"], rows)
    daemon.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", help="a folder of 50,000 files or more")
    tree = parser.parse_args().tree
    acp.validate = lambda *_, **__: None  # it is the daemon that is timed
    site = HTTPServer(("127.0.0.1", 0), BigPage)
    Process(target=site.serve_forever, daemon=True).start()
    with scratch(script, "generate_titles = false") as (home, project):
        trio.run(measure, home, project, tree, f"http://127.0.0.1:{site.server_port}/")


if __name__ == "__main__":
    main()
