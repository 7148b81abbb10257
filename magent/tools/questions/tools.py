"""The model's questions for the user."""

from typing import Annotated

from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.events import Inquiry, UserQuestion
from magent.content.messages import ToolUse
from magent.content.text import one_line, printable, unambiguous, valid_unicode
from magent.content.tools import ToolResult
from magent.tools.kit.context import Call
from magent.tools.kit.tool import Arguments, tool

_MAX_QUESTIONS, _MAX_CHOICES = 5, 9  # a choice is picked by one digit
_QUESTION_LENGTH, _CHOICE_WIDTH, _TITLE_WIDTH = 2_000, 300, 100


class AskUser(Arguments, frozen=True):
    questions: Annotated[tuple[UserQuestion, ...], Meta(min_length=1, max_length=_MAX_QUESTIONS)]

    @property
    def first_question(self) -> str:
        return self.questions[0].question


@tool("ask_user", "think", "local", subject="first_question")
async def ask_user(args: AskUser, call: Call) -> ToolResult:
    """Ask what only the user can decide. They pick a choice or type an answer."""
    questions = tuple(map(_checked, args.questions))
    use = ToolUse(call.use.call, one_line(questions[0].question, _TITLE_WIDTH), call.use.kind)
    answers = await call.context.user.inquire(Inquiry(use, questions))
    if not answers or not any(answer.strip() for answer in answers):
        return ToolResult("The user gave no answer. Use your judgement, and say what you assumed.")
    pairs = zip(questions, answers, strict=False)
    return ToolResult(
        "\n".join(
            f"Q: {one_line(asked.question, _TITLE_WIDTH)}\n"
            f"A: {valid_unicode(answer.strip()) or '(no answer)'}"
            for asked, answer in pairs
        )
    )


def _checked(asked: UserQuestion) -> UserQuestion:
    text = asked.question.strip()
    choices = tuple(printable(one_line(choice, _CHOICE_WIDTH)) for choice in asked.choices)
    if not text or len(text) > _QUESTION_LENGTH or len(choices) > _MAX_CHOICES or not all(choices):
        raise MagentError(
            f"A question needs 1 to {_QUESTION_LENGTH} characters, "
            f"and at most {_MAX_CHOICES} choices, none empty.",
            "invalid_arguments",
        )
    return UserQuestion(unambiguous(text), choices)


TOOLS = (ask_user,)
