"""A history for chat templates that refuse anything but user, assistant, user, assistant."""

from collections.abc import Sequence

from magent.config.providers import ModelFacts
from magent.content.blocks import Context
from magent.content.messages import AssistantMessage, Message, UserMessage

_ACKNOWLEDGEMENT = AssistantMessage("Noted.")
_GO_ON = UserMessage((Context("Go on."),))


def must_alternate(facts: ModelFacts) -> bool:
    return bool(facts.alternate_roles) or facts.user_after_tool is False


def interjection(facts: ModelFacts) -> list[dict[str, str]]:
    """What must come between tool results and the user message that holds their images."""
    return (
        [{"role": "assistant", "content": _ACKNOWLEDGEMENT.text}] if must_alternate(facts) else []
    )


def alternating(messages: Sequence[Message]) -> list[Message]:
    """Such templates do not count calls and their results, so only a reply in words ends a turn."""
    result: list[Message] = []
    awaits_reply = False
    for message in messages:
        if isinstance(message, UserMessage):
            if result and isinstance(previous := result[-1], UserMessage):
                result[-1] = UserMessage(previous.blocks + message.blocks)
                continue
            if awaits_reply:
                result.append(_ACKNOWLEDGEMENT)
            awaits_reply = True
        elif isinstance(message, AssistantMessage):
            if not awaits_reply:
                result.append(_GO_ON)
            awaits_reply = bool(message.calls)
        result.append(message)
    return result
