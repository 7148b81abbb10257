"""/diff, /undo, /redo and /summary."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.content.markdown import fenced_parts
from magent.content.text import printable, shorten
from magent.definitions.agents.roster import find_agent
from magent.ledger.export import export_stored
from magent.ledger.store import in_thread
from magent.runtime.mail.questions import AskModelOnce, Describe, GetChanges
from magent.runtime.mail.requests import Redo, Undo

_SHOWN_DIFF = 60_000
_BLOCK = 15_000  # Emacs takes no key while it colours one


async def show_diff(invocation: Invocation) -> str:
    if invocation.argument not in ("", "turn", "session"):
        raise MagentError("Use /diff for the latest changes, or /diff session.")
    changes = await invocation.session.ask(GetChanges(invocation.argument == "session"))
    patch, notes = changes.text, changes.notes
    if len(patch) > _SHOWN_DIFF:
        notes.append("M-x magent-review-changes shows the whole diff.")
    patch = invocation.venue.masker().text(patch)  # the answer is stored
    shown = printable(shorten(patch, _SHOWN_DIFF).replace("\r\n", "\n"))
    blocks = fenced_parts(shown, _BLOCK, "diff") or ["No changes."]
    return "\n".join([*blocks, *(f"- {note}" for note in notes)])


async def undo_turn(invocation: Invocation) -> None:
    await invocation.end_with(Undo())


async def redo_turn(invocation: Invocation) -> None:
    await invocation.end_with(Redo())


async def summarize(invocation: Invocation) -> str:
    session, runtime = invocation.session, invocation.venue.runtime
    if not (await session.ask(Describe())).has_conversation:
        raise MagentError("There is nothing to summarize yet.")
    agent = find_agent("summary", session.scope, runtime.paths)
    transcript = await in_thread(runtime.store, export_stored, session.id, "markdown")
    text = shorten(transcript, 8_000, 24_000) + invocation.argument
    return await session.ask(AskModelOnce(agent, text, invocation.venue.id))


ACTIONS = (
    Action(
        "diff",
        "Show the latest turn's changes, or with `session` those of all turns",
        show_diff,
        "core",
        keeps_place=True,
    ),
    Action(
        "undo", "Take back the last turn and its file changes", undo_turn, "core", keeps_place=True
    ),
    Action("redo", "Restore the turn that /undo took back", redo_turn, "core", keeps_place=True),
    Action("summary", "Summarize this session, as for a pull request", summarize, "builtin"),
)
