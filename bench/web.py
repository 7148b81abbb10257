"""How long opening and searching a large page takes, and how long it holds up the event loop."""

import re
import tempfile
from pathlib import Path

import trio

from bench.harness import with_longest_pause
from magent.config.paths import find_paths
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.model import Model
from tests.support.site import Page, Site

PARAGRAPH = "<p>Paragraph {} says that a <a href='/n'>nursery</a> owns the tasks it starts.</p>\n"


def html_of(megabytes: float) -> Page:
    paragraphs = map(PARAGRAPH.format, range(int(megabytes * 2**20 / len(PARAGRAPH))))
    return Page(f"<html><body><article>{''.join(paragraphs)}</article></body></html>", "text/html")


async def measure(chat: Chat, label: str, tool: str, **arguments: str) -> str:
    results = []

    async def work() -> None:
        results.append(await chat.use(tool, **arguments))

    milliseconds, pause = await with_longest_pause(work)
    assert not results[0].error, results[0].text
    print(f"| {label} | {milliseconds / 1000:.2f} s | {pause:.0f} ms |")
    return results[0].text


async def main(folder: Path, site: Site) -> None:
    model = Model()
    (folder / "config.toml").write_text(f'model = "m/m"\nproviders.m.base_url = "{model.url}"\n')
    site.pages = {f"/{size}": html_of(size) for size in (0.1, 5)}
    async with open_runtime(find_paths(folder)) as runtime:
        chat = Chat(runtime, model, folder)
        await chat.ask()
        print("| Turn with one call | Time | Longest loop pause |\n|---|---|---|")
        for path in site.pages:
            text = await measure(
                chat, f"Open {path[1:]} MB of HTML", "web_open", url=site.url + path
            )
        page = re.findall(r"page-\w+", text)[0]
        await measure(
            chat, "Search the last in vain", "web_find", page=page, pattern="no such words"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        trio.run(main, Path(folder), site)
