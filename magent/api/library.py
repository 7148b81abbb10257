"""The runtime as a library, in the caller's own Trio program."""

import contextlib
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args, overload

import msgspec
import trio

from magent.actions.dispatch import Dispatcher
from magent.api.answers import ask_until_it_fits, shape_of
from magent.api.opening import open_session
from magent.api.submission import Submission
from magent.config.errors import MagentError, SettingsError
from magent.config.paths import find_paths
from magent.config.settings import Effort
from magent.content.blocks import Block, Text
from magent.content.events import Answer, Approval, Event
from magent.content.text import valid_unicode
from magent.content.usage import Usage
from magent.ledger.model import Options
from magent.runtime.mail import handle
from magent.runtime.mail.requests import TurnRequest
from magent.runtime.model.usage import total_usage
from magent.runtime.runtime import Runtime, open_runtime

T = TypeVar("T")
Policy = Callable[[Approval], Answer | Awaitable[Answer]]
_CLOSING_SECONDS = 5


def allow_all(approval: Approval) -> Answer:
    """A policy that approves whatever the rules would ask about. What they deny stays denied."""
    return "once"


class _Program:
    """The calling program, as a session's client."""

    editor = None

    def __init__(self, policy: Policy | None) -> None:
        self._policy = policy
        self._open: dict[str | None, Submission] = {}

    def follow(self, id: str, submission: Submission) -> None:
        self._open = {each: other for each, other in self._open.items() if not other.done}
        self._open[id] = submission

    def show(self, event: Event) -> None:
        """News of the session itself, which names no submission, goes to all that are open."""
        named = (
            self._open.values() if event.submission is None else [self._open.get(event.submission)]
        )
        for submission in named:
            if submission and not submission.done:
                submission.deliver(event)

    async def approve(self, approval: Approval) -> Answer:
        if approval.is_several:
            return "singly"  # a policy judges one call
        given = self._policy(approval) if self._policy else "cancelled"
        answer = await given if inspect.isawaitable(given) else given
        if answer not in get_args(Answer):
            raise MagentError(
                f"Not run: the approval policy gave {answer!r}, not one of {get_args(Answer)}."
            )
        return approval.as_offered(answer)


class Session:
    """One conversation. Its submissions run one at a time, in order."""

    def __init__(self, magent: "Magent", session: handle.SessionHandle, program: _Program) -> None:
        self.id = session.id
        self._magent, self._session, self._program = magent, session, program

    def submit(self, prompt: str, *, tools: Sequence[str] | None = None) -> Submission:
        """Queue a prompt or a slash command. `tools` is an exact list, for its children too."""
        return self._submit(prompt, tools)

    @overload
    async def ask(self, prompt: str, *, tools: Sequence[str] | None = None) -> str: ...

    @overload
    async def ask(self, prompt: str, kind: type[T], *, tools: Sequence[str] | None = None) -> T: ...

    async def ask(
        self, prompt: str, kind: type[Any] | None = None, *, tools: Sequence[str] | None = None
    ) -> Any:
        """The answer, as text or decoded into `kind`. Cancelling this aborts the submission."""
        if kind is None:
            return await self._answer(prompt, tools)
        return await ask_until_it_fits(
            prompt, shape_of(kind), lambda text, hint: self._answer(text, tools, hint)
        )

    async def steer(self, message: str) -> bool:
        """Add to the running turn. False if none is running."""
        return await self._session.steer((Text(valid_unicode(message)),))

    def usage(self) -> Usage:
        """Tokens and cost so far, child agents included."""
        return total_usage(self._magent.runtime.store, self.id)

    def _submit(self, prompt: str, tools: Sequence[str] | None, *more: Block) -> Submission:
        if not prompt.strip():
            raise MagentError("The prompt is empty.", "invalid")
        if self._session.closed.is_set():
            raise MagentError(f"Session {self.id} is closed. Open it again to go on.", "closed")
        blocks = (Text(valid_unicode(prompt)), *more)
        request = TurnRequest(blocks, tools=None if tools is None else tuple(tools))
        ticket = self._magent.actions.dispatch(self._session, request)
        self._program.follow(ticket.id, submission := Submission(self._session, ticket))
        return submission

    async def _answer(self, prompt: str, tools: Sequence[str] | None, *more: Block) -> str:
        submission = self._submit(prompt, tools, *more)
        try:
            return await submission.text()
        finally:
            if not submission.done:
                submission.abort()


class Magent:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.actions = runtime, Dispatcher(runtime)

    @contextlib.asynccontextmanager
    async def session(
        self,
        directory: str | Path = ".",
        *,
        agent: str | None = None,
        model: str | None = None,
        effort: Effort | None = None,
        approve: Policy | None = None,
        resume: str | None = None,
    ) -> AsyncIterator[Session]:
        """A new session in `directory`, or the stored one whose id is `resume`.

        Without `approve`, a call that needs approval is not run. Leaving the block ends all
        that the session is doing.
        """
        try:
            options = msgspec.convert({"agent": agent, "model": model, "effort": effort}, Options)
        except msgspec.ValidationError as error:
            raise SettingsError(f"Cannot open the session: {error}.") from None
        program = _Program(approve)
        session = await open_session(self.runtime, program, directory, options, resume)
        try:
            yield Session(self, session, program)
        finally:
            with trio.move_on_after(_CLOSING_SECONDS, shield=True):
                await session.close()


@contextlib.asynccontextmanager
async def open_magent(home: str | Path | None = None) -> AsyncIterator[Magent]:
    """Run Magent in this process, with the user's settings and ledger, or those in `home`."""
    async with open_runtime(find_paths(home)) as runtime:
        yield Magent(runtime)
