"""Asking the user. Every question and every answer is audited."""

from collections.abc import Sequence

from magent.config.errors import MagentError
from magent.content.events import Answer, Approval
from magent.content.ids import new_id
from magent.content.text import one_line
from magent.permissions.audit import AuditEvent
from magent.permissions.grants import Grant
from magent.tools.calls.auditing import audit_use
from magent.tools.calls.questions import PendingApproval, together
from magent.tools.kit.context import Call, TurnContext

_LABEL_WIDTH = 120  # the question itself shows all of a longer command
_SOURCES = {
    "once": "user-allow-once",
    "always": "user-allow-session",
    "keep": "user-allow-project",
    "reject": "user-deny-once",
}


async def confirm(
    call: Call, question: str, allow_label: str = "Allow", grant: Grant | None = None
) -> None:
    """Let a running tool ask a further question. Raises MagentError unless the user agrees.

    With a `grant`, "always" is offered, and holding it or bypass answers the question.
    """
    authority = call.context.authority
    if not grant or not (authority.is_bypassed or authority.grants.holds(grant)):
        asked = PendingApproval(call.use, question, grants=(grant,) if grant else ())
        require_yes(await ask(call.context, [asked], allow_label))


async def ask(
    context: TurnContext, questions: Sequence[PendingApproval], allow_label: str = "Allow"
) -> Answer:
    """Put all of `questions` as one, and add the grants that the answer gives."""
    is_several, grants, request_id = len(questions) > 1, context.authority.grants, new_id()
    whole = together(questions) if is_several else questions[0]
    # Only what names a kind of command is kept by one key. `rm -r build` is a matter of the day.
    lasting = [grant for grant in whole.grants if grant.any_arguments and grants.scope.is_project]
    approval = Approval(
        whole.use,
        whole.detail,
        whole.diffs,
        _listed(whole.grants),
        "Allow all" if is_several else allow_label,
        keep=_listed(lasting),
        is_several=is_several,
    )

    def note(event: AuditEvent, **fields: str) -> None:
        for question in questions:
            audit_use(context, question.use, event, request_id=request_id, **fields)

    note("approval-requested")
    answer: Answer = "cancelled"
    try:
        answer = approval.as_offered(await context.user.approve(approval))
    finally:
        if source := _SOURCES.get(answer):
            decision = "deny" if answer == "reject" else "allow"
            note("approval-resolved", decision=decision, decision_source=source)
        else:
            note("approval-dropped")
    kept = lasting if answer == "keep" else []
    if kept:
        grants.keep(*kept)
        context.audit.record("grant-kept", perm_key=kept[0].key, request_id=request_id)
    if answer in ("always", "keep") and (rest := [g for g in whole.grants if g not in kept]):
        grants.add(*rest)
    return answer


def require_yes(answer: Answer) -> None:
    if answer == "reject":
        raise MagentError("The user rejected this call. Do not retry it.", "rejected")
    if answer not in ("once", "always", "keep"):
        raise MagentError("Not run: it needs approval, and got none.", "not_run")


def _listed(grants: Sequence[Grant]) -> str | None:
    return ", ".join(one_line(str(grant), _LABEL_WIDTH) for grant in grants) or None
