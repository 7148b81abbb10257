"""Uses each call that the manual of 0.1.0 shows for the Python API."""

import msgspec
import trio

from magent.api import MagentError, allow_all, open_magent
from magent.content.events import TextDelta, ToolChanged


class Count(msgspec.Struct):
    files: int


def only_make(approval):
    print("asked:", approval.use.call.name, len(approval.diffs), bool(approval.asker))
    return "once" if approval.use.title == "mkdir made" else "reject"


async def main():
    async with open_magent(home=None) as magent:
        async with magent.session(directory=".", agent="build", approve=only_make) as session:
            submission = session.submit("Work.")
            kinds = {type(event) async for event in submission}
            outcome = await submission.outcome()
            print(outcome.status, await submission.text(), {TextDelta, ToolChanged} <= kinds)
            print(await session.steer("Too late."), bool(session.usage()))
        async with magent.session(resume=session.id, effort="low", approve=allow_all) as session:
            print(await session.ask("Count.", Count, tools=()))
            (submission := session.submit("Never mind.")).abort()
            try:
                await submission.text()
            except MagentError as error:
                print(error.code)


trio.run(main)
