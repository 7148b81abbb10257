"""Gets a call its permission: from the rules if they give it, and otherwise from the user."""

import contextlib
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.events import Answer
from magent.content.tools import Diff
from magent.permissions.verdict import GRANTED, Access, Verdict, of_all_parts
from magent.tools.calls.accesses import access_of, judge, resolved
from magent.tools.calls.approvals import ask, require_yes
from magent.tools.calls.auditing import audit_call, without_content
from magent.tools.calls.hooks import TurnHooks
from magent.tools.calls.questions import PendingApproval, about, in_full
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.tool import Tool

_MAX_LOOK_AHEAD = 20


class Permit(Struct, frozen=True):
    """What to run a tool with."""

    arguments: Any  # with the path resolved
    call: Call
    only_looks: bool  # a shell line that certainly changes nothing


Pending = tuple[Tool[Any], Any, Call]


class Consent:
    """For the calls of one reply. The first that needs approval brings up the later ones too."""

    def __init__(self, hooks: TurnHooks) -> None:
        self._hooks = hooks
        self._answered: dict[str, tuple[PendingApproval, Answer]] = {}  # by call id
        self._asks_singly = hooks.has("before_tool")  # nobody is asked about a vetoed call

    async def authorize(self, pending: Pending, later: Iterable[Pending]) -> Permit:
        """Raises unless the call may run."""
        tool, arguments, call = pending
        context = call.context
        try:
            arguments = await resolved(arguments, context)
        except (MagentError, OSError):
            source = "canonicalization-deny"
            audit_call(call, "permission-decision", decision="deny", decision_source=source)
            raise
        access = await access_of(tool, arguments, context)
        verdict = context.authority.verdict(access)
        _enforce(call, tool.key, verdict, without_content(arguments, context.workspace.root))
        await self._hooks.before_tool(tool, arguments, call)
        if verdict.decision == "ask":
            question = await _question(tool, arguments, call, verdict)
            require_yes(
                await self._answer(question, context, () if verdict.is_once_only else later)
            )
        elif earlier := self._answered.get(call.use.call.id):
            require_yes(earlier[1])  # a no holds, even if the reason to ask has gone since
        if tool.key in ("grep", "glob") and (verdict.decision == "ask" or verdict is GRANTED):
            call = _with_approved_folder(call, arguments.path)
        return Permit(arguments, call, bool(access.line and access.line.only_looks))

    async def _answer(
        self, question: PendingApproval, context: TurnContext, later: Iterable[Pending]
    ) -> Answer:
        if earlier := self._answered.get(question.use.call.id):
            asked, answer = earlier
            # An earlier call may have changed what this one would do.
            if asked.covers(question) or answer in ("reject", "cancelled"):
                return answer
        elif not self._asks_singly and (others := await _questions_about(later)):
            if (answer := await ask(context, [question, *others])) != "singly":
                self._answered |= {other.use.call.id: (other, answer) for other in others}
                return answer
            self._asks_singly = True
        return await ask(context, [question])


async def _questions_about(calls: Iterable[Pending]) -> list[PendingApproval]:
    """As things stand now. What must be asked every time is asked by itself."""
    questions = []
    for tool, given, call in itertools.islice(calls, _MAX_LOOK_AHEAD):
        with contextlib.suppress(Exception):  # the call's own run will report it
            arguments = await resolved(given, call.context)
            verdict = await judge(tool, arguments, call.context)
            if verdict.decision == "ask" and not verdict.is_once_only:
                questions.append(await _question(tool, arguments, call, verdict))
    return questions


async def _question(
    tool: Tool[Any], arguments: Any, call: Call, verdict: Verdict
) -> PendingApproval:
    diffs = await tool.preview(arguments, call) if tool.preview else ()
    action = f"{tool.name} {arguments.path}" if diffs else in_full(tool, arguments)
    return about(call.use, action, diffs, verdict)


async def authorize(
    call: Call, accesses: Sequence[Access], detail: str, diffs: tuple[Diff, ...] = ()
) -> None:
    """For a running tool that turns out to need more. It asks at most once, for all of them."""
    if accesses:
        verdict = of_all_parts([call.context.authority.verdict(access) for access in accesses])
        _enforce(call, accesses[0].key, verdict, {"accesses": len(accesses)})
        if verdict.decision == "ask":
            require_yes(await ask(call.context, [about(call.use, detail, diffs, verdict)]))


def _enforce(call: Call, key: str, verdict: Verdict, preview: dict[str, Any] | None = None) -> None:
    audit_call(
        call,
        "permission-decision",
        perm_key=key,
        decision=verdict.decision,
        decision_source=verdict.source,
        args_preview=preview,
    )
    if verdict.decision == "deny":
        raise MagentError(
            f"The rules for `{key}` forbid this ({verdict.reason}). "
            "Do not look for a way around them; tell the user if you need it.",
            "denied",
        )


def _with_approved_folder(call: Call, folder: str) -> Call:
    """A search that the user let outside may show the ordinary files that it finds there."""
    if call.context.authority.may_show(folder):
        return call
    authority = replace(call.context.authority, approved_folder=folder)
    return replace(call, context=replace(call.context, authority=authority))
