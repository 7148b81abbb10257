"""Asking the user. Every question and every answer is audited."""

import functools

from magent.config.errors import MagentError
from magent.content.events import Approval
from magent.content.ids import new_id
from magent.content.text import one_line
from magent.content.tools import Diff
from magent.permissions.grants import Grant
from magent.tools.calls.auditing import audit_call
from magent.tools.kit.context import Call

_LABEL_WIDTH = 120  # the question itself shows all of a longer command
_SOURCES = {"once": "user-allow-once", "always": "user-allow-session", "reject": "user-deny-once"}


async def confirm(
    call: Call, question: str, allow_label: str = "Allow", grant: Grant | None = None
) -> None:
    """Let a running tool ask a further question. Raises MagentError unless the user agrees.

    With a `grant`, "always" is offered, and holding it or bypass answers the question.
    """
    authority = call.context.authority
    if not grant or not (authority.is_bypassed or authority.grants.holds(grant)):
        await ask(call, question, (), (grant,) if grant else (), allow_label)


async def ask(
    call: Call,
    detail: str,
    diffs: tuple[Diff, ...],
    grants: tuple[Grant, ...],
    allow_label: str = "Allow",
) -> None:
    context, use = call.context, call.use
    note = functools.partial(audit_call, call, request_id=new_id())
    always = ", ".join(one_line(str(grant), _LABEL_WIDTH) for grant in grants) or None
    note("approval-requested")
    answer = "cancelled"
    try:
        answer = await context.user.approve(Approval(use, detail, diffs, always, allow_label))
    finally:
        if source := _SOURCES.get(answer):
            decision = "deny" if answer == "reject" else "allow"
            note("approval-resolved", decision=decision, decision_source=source)
        else:
            note("approval-dropped")
    if answer == "reject":
        raise MagentError("The user rejected this call. Do not retry it.", "rejected")
    if answer == "cancelled":
        raise MagentError("Not run: it needs approval, and got none.", "not_run")
    if answer == "always" and grants:
        context.authority.grants.add(*grants)
