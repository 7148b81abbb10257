"""A piece of work: what the user asks, what the model does, and what must be there first."""

from dataclasses import dataclass, field

from tests.support.model import Reply

GREETING, EARLIER_PROMPT, PROMPT, END = "Hello.", "First this.", "Go on.", "All done."
LONG_PROMPT = "Keep looking."  # the model does, until it is steered


@dataclass
class Work:
    prompt: str = PROMPT
    replies: list[Reply] = field(default_factory=list)  # what the model does before it answers
    answer: Reply = field(default_factory=lambda: Reply(END))
    shows: str = END  # proof that the user got the result
    files: dict[str, str | bytes] = field(default_factory=dict)  # committed in the project
    skills: int = 0
    pages: dict[str, str] = field(default_factory=dict)  # served at SITE
    settings: str = ""
    api: str = "openai-chat"
    in_tree: bool = False
    earlier: list[Reply] | None = None  # a turn before the timed one
    after_that: tuple[str, ...] = ()  # commands between the two
    meanwhile: str | None = None  # a prompt that is still running
    stored_turns: int = 0
    forks: int = 0  # copies of those turns that the ledger must hold afterwards
    may_ask: bool = True  # for approval
    needs_emacs: bool = False
    command: str | None = None  # what M-x runs, in place of an Action that sends the prompt
    argv: tuple[str, ...] | None = None  # the same for the terminal, in place of `magent run`
    visits: str | None = None
    lisp: str = "nil"  # evaluated in that buffer, before the chat opens
    is_remote: bool = False
    is_cold: bool = False  # nothing runs or is loaded yet

    @property
    def earlier_prompts(self):
        return [EARLIER_PROMPT, *self.after_that] if self.earlier else []
