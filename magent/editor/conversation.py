"""What Emacs shows outside the chat: questions, plans and rewrites."""

from typing import Any

from msgspec import Struct

from magent.editor.protocol import EditorRequest


class AskQuestions(EditorRequest[tuple[str, ...] | None], frozen=True):
    """An answer for each question, empty if it was skipped. None if the user declines."""

    method = "_magent/question/ask"
    returns = tuple[str, ...] | None

    session: str | None  # None for an Action that has no chat
    asker: str
    questions: tuple[Any, ...]  # each has `question` and `choices`


class Passage(Struct, frozen=True):
    """The text to rewrite, as its buffer has it now."""

    instruction: str
    text: str
    before: str
    after: str
    mode: str
    file: str | None = None  # its true name on its own host
    earlier: tuple[str, ...] = ()  # the instructions that `attempt` followed
    attempt: str | None = None


class GetPassage(EditorRequest[Passage], frozen=True):
    method = "_magent/rewrite/passage"
    returns = Passage

    handle: str


class ShowRewrite(EditorRequest[Any], frozen=True):
    """All of the replacement that there is so far."""

    method = "_magent/rewrite/show"
    returns = Any

    handle: str
    text: str
    is_whole: bool = False
