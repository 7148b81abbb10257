"""A client that prompts, undoes, reviews and starts tasks, and keeps dropping its connection."""

from collections import Counter
from dataclasses import dataclass, field

import trio
from trio_websocket import ConnectionClosed, HandshakeError

from tests.support.acp import AcpError, connect

PATIENCE = 90


@dataclass
class Record:
    counts: Counter = field(default_factory=Counter)
    # Pairs of a session and a call's id, an answer's text or a reply to a question.
    acknowledged: set = field(default_factory=set)


class User:
    def __init__(self, home, project, chance, record):
        self.home, self.project, self.chance, self.record = home, project, chance, record
        self.client = self.session = None

    async def run(self):
        while True:
            try:
                async with connect(self.home) as self.client:
                    await self.visit()
                self.record.counts["clients dropped"] += 1
            except* (OSError, ConnectionClosed, HandshakeError):
                await trio.sleep(0.2)

    async def visit(self):
        """Work for a while, then leave in the middle of a turn."""
        with trio.fail_after(PATIENCE):
            if self.session:
                await self.resume(self.session)
            self.session = self.session or await self.client.new_session(self.project)
        try:
            while self.chance.random() > 0.2:
                await self.turn(self.session)
                afterwards = [self.undo, self.review, self.task, trio.lowlevel.checkpoint]
                await self.chance.choices(afterwards, [2, 2, 1, 3])[0]()
            await self.client.begin_prompt(self.session, "Work.")
        finally:
            for session, updates in self.client.updates.items():
                done = (each for each in updates if each.get("status") == "completed")
                self.record.acknowledged |= {(session, each["toolCallId"]) for each in done}

    async def resume(self, session):
        await self.client.call("session/resume", sessionId=session, cwd=str(self.project))

    async def outcome(self, name, request):
        """The result, or None after a refusal. Either must come in time."""
        with trio.fail_after(PATIENCE):
            try:
                result = await request
            except AcpError as error:
                self.record.counts[f"{name}: {error.tag}"] += 1
                return None
        self.record.counts[name] += 1
        return result or {}

    async def turn(self, session):
        answer = await self.client.begin_prompt(session, "Work.")
        if self.chance.random() < 0.2:
            await trio.sleep(self.chance.random())
            await self.client.cancel(session)
        result = await self.outcome("prompts", answer)
        if result and result["stopReason"] == "end_turn":
            name = self.client.said(session).split("Answer ")[-1].partition(".txt")[0]
            self.record.acknowledged.add((session, f"Answer {name}.txt"))

    async def undo(self):
        for command in ("/undo", "/redo", "/undo")[: self.chance.randint(1, 3)]:
            await self.outcome(command, await self.client.begin_prompt(self.session, command))

    async def review(self, session=None):
        async def ask(verb, **params):
            method, id = f"_magent/review/{verb}", session or self.session
            return await self.outcome(
                f"review, {verb}", self.client.call(method, sessionId=id, **params)
            )

        if files := (await ask("list") or {}).get("files"):
            file = self.chance.choice(files)
            target = {"path": file["path"], "id": self.chance.choice([file, *file["hunks"]])["id"]}
            await ask("comment", target=target, text="Why?")
            await ask(self.chance.choice(["accept", "reject"]), targets=[target])
            if self.chance.random() < 0.3:
                await ask("take_back")

    async def task(self):
        prompt = [{"type": "text", "text": "Work."}]
        start = self.client.call("_magent/task/start", cwd=str(self.project), prompt=prompt)
        if started := await self.outcome("tasks", start):
            await self.outcome("tasks opened", self.resume(task := started["sessionId"]))
            await self.turn(task)  # which queues behind the first
            await self.review(task)
            verb = self.chance.choice(["apply", "discard"])
            await self.outcome(
                f"tasks, {verb}", self.client.call(f"_magent/task/{verb}", sessionId=task)
            )
