"""/diff, /undo, /redo and /summary."""

from magent.actions.invocation import Invocation
from magent.actions.registry import Action
from magent.config.errors import MagentError
from magent.content.credentials import Masker
from magent.content.markdown import fenced
from magent.content.text import printable, shorten
from magent.definitions.agents.roster import find_agent

_SHOWN_DIFF = 60_000


async def show_diff(invocation: Invocation) -> str:
    from magent.runtime.session.undo import changes_as_patch

    if invocation.argument not in ("", "turn", "session"):
        raise MagentError("Use /diff for the last turn, or /diff session.")
    patch, notes = await changes_as_patch(invocation.state, invocation.argument == "session")
    if len(patch) > _SHOWN_DIFF:
        notes.append("M-x magent-review-changes shows the whole diff.")
    patch = Masker(invocation.state.environment).text(patch)  # the answer is stored
    shown = printable(shorten(patch, _SHOWN_DIFF).replace("\r\n", "\n"))
    return "\n".join(
        [fenced(shown, "diff") if patch else "No changes.", *(f"- {n}" for n in notes)]
    )


async def undo_turn(invocation: Invocation) -> None:
    from magent.runtime.session.undo import undo

    await invocation.exclusively(lambda state, _: undo(state))


async def redo_turn(invocation: Invocation) -> None:
    from magent.runtime.session.undo import redo

    await invocation.exclusively(lambda state, _: redo(state))


async def summarize(invocation: Invocation) -> str:
    from magent.ledger.export import export
    from magent.runtime.one_shot import ask_once

    state = invocation.state
    if not any(turn.in_context for turn in state.thread.turns):
        raise MagentError("There is nothing to summarize yet.")
    agent = find_agent("summary", state.scope, state.runtime.paths)
    transcript = shorten(export(state.thread, [], "markdown"), 8_000, 24_000)
    return await ask_once(state, agent, f"{transcript}{invocation.argument}")


ACTIONS = (
    Action(
        "diff",
        "Show what the last turn changed, or with `session` all of them",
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
