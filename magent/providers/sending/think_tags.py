"""Reasoning that a server has left at the start of a reply's text, between tags."""

from msgspec.structs import replace

from magent.content.messages import AssistantMessage
from magent.providers.request import Listener

_TAGS = {"<think>": "</think>", "[THINK]": "[/THINK]"}


class ThinkTags:
    """Stands before a listener, and holds back only what may be part of a tag."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self.reasoning, self.arguments = listener.reasoning, listener.arguments
        self._take = self._before
        self._held = self._closing = ""

    def text(self, delta: str) -> None:
        self._take(delta)

    def finish(self, reply: AssistantMessage) -> AssistantMessage:
        """Pass on what was held back, and move the thought in `reply` to its reasoning."""
        if self._held:
            (self.reasoning if self._closing else self._listener.text)(self._held)
        if not (opened := _opened(reply.text)):
            return reply
        closing, rest = opened
        thought, _, answer = rest.partition(closing)
        return replace(reply, text=answer.lstrip(), reasoning=reply.reasoning + thought.strip())

    def _before(self, delta: str) -> None:
        text, self._held = self._held + delta, ""
        if opened := _opened(text):
            self._take, self._closing = self._inside, opened[0]
            self._inside(opened[1])
        elif any(tag.startswith(text.lstrip()) for tag in _TAGS):
            self._held = text
        else:
            self._take = self._listener.text
            self._take(text)

    def _inside(self, delta: str) -> None:
        thought, closed, answer = (self._held + delta).partition(self._closing)
        start = thought.rfind(self._closing[0])
        may_close = not closed and start >= 0 and self._closing.startswith(thought[start:])
        thought, self._held = (thought[:start], thought[start:]) if may_close else (thought, "")
        if thought:
            self.reasoning(thought)
        if closed:
            self._take = self._after
            self._after(answer)

    def _after(self, delta: str) -> None:
        if answer := delta.lstrip():
            self._take = self._listener.text
            self._take(answer)


def _opened(text: str) -> tuple[str, str] | None:
    """If `text` begins with a tag: the one that closes it, and what follows."""
    text = text.lstrip()
    return next(((end, text[len(t) :]) for t, end in _TAGS.items() if text.startswith(t)), None)
