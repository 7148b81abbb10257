"""Drafts a commit message from the staged diff."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.content.blocks import Resource
from magent.content.text import shorten
from magent.definitions.files.org import load_prompt
from magent.editor.actions import PlaceCommitMessage

_MAX_DIFF = 60_000
_DIFF = ("git", "diff", "--cached", "--no-color", "--no-ext-diff", "--stat", "--patch")
_SUBJECTS = ("git", "log", "-10", "--no-merges", "--format=%s")
_MODES = ("or", ("minor", "git-commit-mode"), ("major", "magit-mode"), ("major", "log-edit-mode"))


async def draft(invocation: Invocation) -> str:
    diff = await invocation.process("Read the staged diff", _DIFF, record_output=False)
    if not diff.stdout:
        raise MagentError("Nothing is staged. Stage the changes first.", "invalid")
    subjects = await invocation.process("Read recent subjects", _SUBJECTS, check=False)
    message = await invocation.agent_turn(
        "Draft the message",
        load_prompt("actions/commit-message"),
        append_argument=True,
        resources=(
            Resource("git:recent-subjects", subjects.stdout),
            Resource(
                "git:staged-diff",
                shorten(invocation.venue.masker().text(diff.stdout), _MAX_DIFF),
            ),
        ),
    )
    if not invocation.call.interactive:
        return message.strip()
    return await invocation.user.link.ask(
        PlaceCommitMessage(invocation.call.handle, message.strip()), seconds=60
    )


ACTIONS = (
    Action(
        "commit-message",
        "Draft a commit message from the staged diff",
        draft,
        "builtin",
        title="Commit message",
        exposure=("slash", "interactive"),
        policy="isolated",
        modes=_MODES,
        optional=True,
    ),
)
