"""Rewrites a passage of a buffer. Emacs shows the result, and only the user puts it in."""

import math
import re

import trio

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.actions.steps.agent import turn_request
from magent.config.errors import MagentError
from magent.content.blocks import Resource
from magent.content.credentials import MASK, Masker
from magent.content.events import Event, TextDelta
from magent.content.markdown import fence_for
from magent.content.text import valid_unicode
from magent.definitions.files.org import load_prompt
from magent.editor.conversation import GetPassage, Passage, ShowRewrite
from magent.permissions.verdict import Access
from magent.runtime.mail.questions import GetAuthority
from magent.runtime.mail.requests import TurnRequest

_LABEL = "Rewrite"
_REDRAW_SECONDS = 0.1


class _Masks:
    """Hides credentials from the model, and puts them back in what it writes."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._values: dict[bytes, bytes] = {}

    def hide(self, text: str) -> str:
        return self._masker.mask(text.encode(), self._values).decode(errors="replace")

    def restore(self, text: str) -> str:
        data = MASK.sub(lambda mask: self._values.get(mask[0], mask[0]), text.encode())
        return data.decode(errors="replace")


class _Reply:
    """The model's text so far. A retry begins it again."""

    def __init__(self) -> None:
        self.text, self._id = "", ""

    def hear(self, event: Event) -> None:
        if isinstance(event, TextDelta):
            earlier = self.text if event.message_id == self._id else ""
            self.text, self._id = earlier + event.text, event.message_id


async def rewrite(invocation: Invocation) -> str:
    link, handle = invocation.user.link, invocation.call.handle
    passage = await link.ask(GetPassage(handle), math.inf)  # it may ask for the instruction
    masks, reply = _Masks(invocation.venue.masker()), _Reply()
    request = await _request(invocation, passage, masks)

    async def show(answer: str, is_whole: bool = False) -> None:
        text = masks.restore(replacement(valid_unicode(answer), passage.text))
        await link.ask(ShowRewrite(handle, text, is_whole), math.inf)

    async def follow() -> None:
        shown = ""
        while True:
            await trio.sleep(_REDRAW_SECONDS)
            if reply.text != shown:
                await show(shown := reply.text)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(follow)
        # In a child, since only a session's client hears its text as it streams.
        outcome = await invocation.venue.run_in_child(_LABEL, request, reply.hear)
        nursery.cancel_scope.cancel()
    if outcome.status == "failed":
        raise MagentError(outcome.text, outcome.code or "agent")
    if outcome.status != "completed":
        invocation.cancel()
    if outcome.ending != "stop":
        raise MagentError("The model reached its output limit. Rewrite less at a time.", "cut_off")
    await show(outcome.text, is_whole=True)
    return "The rewrite is ready."


def replacement(answer: str, original: str) -> str:
    """What is inside the answer's fence, which may still be open, with the original's margins."""
    fence = fence_for(original)
    if opening := re.search(rf"^({fence}`*)[^`\n]*(?:\n|\Z)", answer, re.M):
        answer = answer[opening.end() :]
        if closings := list(re.finditer(rf"^{opening[1]}\s*$", answer, re.M)):
            answer = answer[: closings[-1].start()]
    if not answer.strip():
        return ""
    blank_lines = original[: len(original) - len(original.lstrip("\n"))]
    return blank_lines + answer.lstrip("\n").rstrip() + original[len(original.rstrip()) :]


async def _request(invocation: Invocation, passage: Passage, masks: _Masks) -> TurnRequest:
    parts = {"before": passage.before, "passage": passage.text, "after": passage.after}
    if passage.file:
        authority = await invocation.session.ask(GetAuthority())
        decision = authority.verdict(Access("read", passage.file)).decision
        if decision == "deny":
            raise MagentError(f"The read rules keep {passage.file} from the model.", "denied")
        if decision == "ask":  # the user chose the passage, but not what is around it
            parts = {"passage": passage.text}
    instruction = f"Instruction: {passage.instruction}"
    if passage.earlier:
        instruction = f"Earlier instructions: {'; '.join(passage.earlier)}\n{instruction}"
    if passage.attempt is not None:
        parts["your-last-attempt"] = passage.attempt
    fence = fence_for(passage.text)
    prompt = load_prompt("actions/rewrite", mode=passage.mode, fence=fence, instruction=instruction)
    resources = [Resource(f"rewrite:{name}", masks.hide(t)) for name, t in parts.items() if t]
    return await turn_request(
        invocation.venue, invocation.call, _LABEL, prompt, (), {"resources": resources}
    )


ACTIONS = (
    Action(
        "rewrite",
        "Rewrite the region or the definition at point",
        rewrite,
        "builtin",
        title=_LABEL,
        exposure=("interactive",),
        policy="isolated",
    ),
)
