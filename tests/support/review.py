"""The review's methods, called in the test's own process."""

import inspect
from types import SimpleNamespace

import msgspec

from magent.acp.routing import ClientRequest
from magent.acp.serving import routes
from magent.runtime.mail.questions import GetChanges
from magent.workspace.revisions import revision_of
from tests.support.model import call

TEXT = "".join(f"line {number}\n" for number in range(1, 41))


def changed(text=TEXT, **lines):
    """`changed(n5="five")` is TEXT with its fifth line replaced."""
    for name, new in lines.items():
        text = text.replace(f"line {name[1:]}\n", f"{new}\n" if new else "")
    return text


def write(path, content):
    revision = revision_of(path.read_bytes() if path.exists() else None)
    return call("write_file", path=str(path), content=content, expected_revision=revision)


async def run(chat, *replies):
    chat.model.will(*replies, "Done.")
    assert (await chat.ask("Change things.")).status == "completed"
    await chat.session.ask(GetChanges())  # which waits until the turn's record is made


class Reviewer:
    def __init__(self, runtime, session_id):
        self._request = ClientRequest(SimpleNamespace(runtime=runtime, editor=None), None)
        self._id = session_id

    async def __call__(self, verb, **params):
        route = routes()[f"_magent/review/{verb}"]
        arguments = msgspec.convert({"sessionId": self._id, **params}, route.params)
        answer = route.handler(self._request, arguments)
        return msgspec.to_builtins(await answer if inspect.isawaitable(answer) else answer)

    async def files(self):
        return {file["name"]: file for file in (await self("list"))["files"]}

    async def lines(self):
        """For each file, the lines that its hunks add and remove."""
        return {
            name: [
                line
                for hunk in file["hunks"]
                for line in hunk["text"].split("\n")
                if line[:1] in ("+", "-")
            ]
            for name, file in (await self.files()).items()
        }

    async def target(self, name, hunk=None):
        file = (await self.files())[name]
        return {"path": file["path"], "id": (file if hunk is None else file["hunks"][hunk])["id"]}

    async def decide(self, verb, name, hunk=None):
        assert not (await self(verb, targets=[await self.target(name, hunk)]))["left"]

    async def decide_all(self, verb):
        files = (await self.files()).values()
        return await self(verb, targets=[{"path": f["path"], "id": f["id"]} for f in files])
