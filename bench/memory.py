"""The daemon's memory under two loads that could make it grow with every request."""

import base64
import json
import os
import subprocess

import psutil
import trio

from bench.harness import print_table, scratch
from tests.support.daemon import Daemon
from tests.support.model import call

TURNS, FILES = 40, 100_000


def script(body):
    """Five reads for a prompt that says `read`, and otherwise one command."""
    messages = body["messages"]
    asked = max(n for n, message in enumerate(messages) if message["role"] == "user")
    done = (len(messages) - asked) // 2
    if "read" in json.dumps(messages[asked])[:200]:
        read = call("read_file", path="a.txt", source="disk", start_line=len(messages))
        return read if done < 5 else "Done."
    return call("bash", command=f"echo {len(messages)} >>a.txt") if not done else "Done."


def with_screenshot(project):
    image = {"type": "image", "mimeType": "image/png"}
    image["data"] = base64.b64encode(os.urandom(2 * 2**20)).decode()
    return [[{"type": "text", "text": "Look."}, image], *["read"] * TURNS]


def in_large_repository(project):
    for number in range(FILES):
        (folder := project / f"d{number // 100}").mkdir(exist_ok=True)
        (folder / f"f{number}").write_text(f"{number % 50}\n")
    subprocess.run(["git", "add", "."], cwd=project, check=True)
    return ["Run."] * TURNS


async def measure(home, project, prompts):
    """Megabytes after a quarter of the prompts, after all of them, and at the peak."""
    daemon, sizes = Daemon(home), []
    try:
        async with daemon.connect() as client:
            session, process = await client.new_session(project), psutil.Process(daemon.process.pid)
            for prompt in prompts:
                assert await client.prompt(session, prompt) == "end_turn"
                sizes.append(process.memory_info().rss // 2**20)
            status = await trio.Path(f"/proc/{process.pid}/status").read_text()
    finally:
        daemon.kill()
    return sizes[len(sizes) // 4], sizes[-1], int(status.split("VmHWM:")[1].split()[0]) // 1024


def main():
    loads = {
        f"{TURNS * 6} requests after a 2 MB screenshot": with_screenshot,
        f"{TURNS} turns with a command, among {FILES:,} files": in_large_repository,
    }
    rows = []
    for name, prepare in loads.items():
        with scratch(script) as (home, project):
            (project / "a.txt").write_text("line\n" * 1000)
            rows.append((name, *trio.run(measure, home, project, prepare(project))))
    print_table(["Load", "After a quarter, MB", "At the end", "Peak"], rows)


if __name__ == "__main__":
    main()
