"""What the user is asked about a call, or about several at once. No I/O."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from magent.content.ids import new_id
from magent.content.messages import ToolUse
from magent.content.text import one_line
from magent.content.tools import Diff, ToolCall
from magent.permissions.grants import Grant
from magent.permissions.verdict import Verdict
from magent.tools.kit.tool import RawArguments, Tool

_TITLE_WIDTH = 100


class PendingApproval(Struct, frozen=True):
    use: ToolUse
    action: str  # the whole of what would be done, but for the diffs
    diffs: tuple[Diff, ...] = ()
    concerns: tuple[str, ...] = ()  # why it is asked, where that is not obvious
    grants: tuple[Grant, ...] = ()  # what "always" would add

    @property
    def detail(self) -> str:
        if len(self.concerns) > 1:
            return "\n- ".join([f"{self.action}\n\nWhy Magent asks:", *self.concerns])
        return "\n\nWhy Magent asks: ".join([self.action, *(f"{c}." for c in self.concerns)])

    def covers(self, other: "PendingApproval") -> bool:
        """Whether a yes to this is a yes to `other`: the same act, and no new reason to ask."""
        is_same = (self.action, self.diffs) == (other.action, other.diffs)
        return is_same and set(other.concerns) <= set(self.concerns)


def about(use: ToolUse, action: str, diffs: tuple[Diff, ...], verdict: Verdict) -> PendingApproval:
    concerns = verdict.concerns or ((verdict.reason,) if verdict.is_specific else ())
    return PendingApproval(use, action, diffs, concerns, verdict.grants)


def together(questions: Sequence[PendingApproval]) -> PendingApproval:
    """It has a call of its own, so that no client takes it for a question about the first."""
    titles = "; ".join(question.use.title for question in questions)
    title = one_line(f"{len(questions)} calls: {titles}", _TITLE_WIDTH)
    # Each line of a call is indented, so that none can pass for the start of another.
    entries = (
        f"{number}. " + question.detail.replace("\n", "\n   ")
        for number, question in enumerate(questions, 1)
    )
    return PendingApproval(
        ToolUse(ToolCall(new_id(), "several_calls", "{}"), title),
        "\n\n".join(entries),
        tuple(diff for question in questions for diff in question.diffs),
        grants=tuple(dict.fromkeys(grant for question in questions for grant in question.grants)),
    )


def in_full(tool: Tool[Any], arguments: Any) -> str:
    if isinstance(arguments, RawArguments):
        text = msgspec.json.format(msgspec.json.encode(arguments.values)).decode()
        return f"{tool.name} {text}"
    values = {
        field.name: value
        for field in msgspec.structs.fields(arguments)
        if (value := getattr(arguments, field.name)) != field.default and field.name != "reason"
    }
    code = values.pop(tool.subject or "", None) if tool.kind == "execute" else None
    return "\n".join([code or tool.name, *(f"{name}: {value}" for name, value in values.items())])
