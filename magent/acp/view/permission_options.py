"""The buttons of a question. They are short, and the text above them says what they grant."""

from typing import Any

from magent.content.events import Answer, Approval
from magent.content.ids import new_id
from magent.content.text import unambiguous

_DRAWN_AT_ONCE = 10_000  # characters

ANSWERS: dict[str, Answer] = {
    "allow_once": "once",
    "allow_always": "always",
    "allow_in_project": "keep",
    "reject_once": "reject",
}


def options(approval: Approval) -> list[dict[str, Any]]:
    """agent-shell gives a key only to the first of each kind."""
    offered = [
        ("allow_once", "allow_once", approval.allow_label),
        ("allow_in_project", "allow_always", approval.keep and "Always"),
        ("allow_always", "allow_always", approval.always and "In this chat"),
        ("reject_once", "reject_once", "Reject"),
    ]
    return [{"optionId": id, "kind": kind, "name": name} for id, kind, name in offered if name]


def asked_as(approval: Approval) -> str:
    """The id of the call that the question is about.

    Once it is answered, agent-shell draws a call's diffs into the chat, which for large ones stops
    Emacs. So those are asked about under an id of their own, and are drawn only on View.
    """
    size = sum(len(diff.old or "") + len(diff.new) for diff in approval.diffs)
    return new_id() if size > _DRAWN_AT_ONCE else approval.use.call.id


def what_they_grant(approval: Approval) -> str:
    if not approval.always:
        return ""
    said = f'"In this chat" allows {approval.always}.'
    if approval.keep == approval.always:
        said = f'"Always" allows, in this project, {approval.keep}.'
    elif approval.keep:
        said += f'\n"Always" also keeps, for this project, {approval.keep}.'
    return unambiguous(said)
