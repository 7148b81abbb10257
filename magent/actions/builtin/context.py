"""/skills and /context, which show what the model knows without calling it."""

from msgspec import json
from msgspec.structs import replace

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.content.blocks import Text
from magent.content.events import MenusChanged
from magent.runtime.knowledge import library_of
from magent.runtime.session.recording import recording_changes
from magent.runtime.session.state import SessionState
from magent.runtime.turn.preparation import prepare
from magent.runtime.turn.submission import QueuedTurn


async def show_skills(invocation: Invocation) -> str:
    from magent.definitions.listings import list_skills

    listing = list_skills(library_of(invocation.state))
    invocation.state.link.show(MenusChanged())
    rows = [f"- `/${row.name}` ({row.source}): {row.description}" for row in listing.rows]
    return "\n\n".join(("\n".join(rows), *listing.notes))


async def show_context(invocation: Invocation) -> None:
    """The layers that a turn would get, were its prompt the argument."""

    async def table(state: SessionState, submission: QueuedTurn) -> str:
        attachments = (block for block in submission.request.blocks if not isinstance(block, Text))
        blocks = (Text(invocation.argument), *attachments)
        submission.request = replace(submission.request, blocks=blocks)
        async with recording_changes(state, submission) as changes:
            turn = await prepare(state, submission, changes)
        rows = [(each.name, each.source, len(each.text.encode())) for each in turn.prompt.layers]
        specs = turn.toolbox.specs
        rows.append(("tools", f"{len(specs)} definitions", len(json.encode(specs))))
        rows.append(("total", "without the conversation", sum(size for _, _, size in rows)))
        lines = (f"| {name} | {_cell(source)} | {size:,} |" for name, source, size in rows)
        return "\n".join(("| Layer | Source | Bytes |", "|---|---|--:|", *lines))

    await invocation.exclusively(table)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


ACTIONS = (
    Action("skills", "List the skills", show_skills, "core"),
    Action(
        "context",
        "Show each layer of the prompt, and its size",
        show_context,
        "core",
        keeps_place=True,
    ),
)
