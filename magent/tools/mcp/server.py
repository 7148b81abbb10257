"""The supervised actor for one MCP server. After a crash, the next message starts it again."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import trio
from msgspec import Struct

from actors.mailbox import ActorDead, Mailbox, MailboxFull, Reply
from actors.supervisor import Escalation, supervise
from actors.tree import Name
from magent.config.errors import MagentError, first_cause
from magent.content.blocks import Block
from magent.content.events import Event, MenusChanged, Notice
from magent.content.tools import ToolResult, ToolSpec
from magent.tools.kit.tool import RawTool, Tools
from magent.tools.mcp.launch import ServerLaunch, SignInNeeded
from magent.tools.mcp.listings import Listing, recall, remember
from magent.tools.mcp.program import start_program
from magent.tools.mcp.prompts import ServerPrompt
from magent.tools.mcp.sdk import load_sdk

if TYPE_CHECKING:
    from magent.tools.mcp.connection import McpConnection

R = TypeVar("R")

_PROBE_SECONDS = 5
_MAX_SCHEMA = 50_000  # bytes; it goes with every request


class Start(Struct, frozen=True):
    """Connect, unless that is done."""


class CheckAlive(Struct, frozen=True):
    """A call timed out. If the whole server hangs, end it."""


class CallTool(Struct, frozen=True):
    name: str
    arguments: dict[str, Any]
    scope: trio.CancelScope
    reply: Reply[ToolResult]


class GetPrompt(Struct, frozen=True):
    name: str
    arguments: dict[str, str]
    scope: trio.CancelScope
    reply: Reply[tuple[Block, ...] | str]


Message = Start | CheckAlive | CallTool | GetPrompt


class Server:
    """Its tools outlast a crash, so that a restart does not change the model's prompt."""

    def __init__(
        self, launch: ServerLaunch, nursery: trio.Nursery, show: Callable[[Event], None]
    ) -> None:
        self.launch, self._show = launch, show
        self._remembered = recall(launch)
        self._listing = self._remembered or {}
        self.prompts: dict[str, ServerPrompt] = {}  # by the name of their command
        self.refusal: Exception | None = None  # the server's, if it wants a sign-in
        self.problem: str | None = None
        self.title = Name(f"MCP server {launch.name}")
        self._mailbox = Mailbox[Message](self.title)
        self._life = trio.CancelScope()
        self._first_attempt = trio.Event()
        self._patience = trio.current_time() + launch.config.startup_wait
        self.wake()
        nursery.start_soon(self._supervise, name=self.title)

    def tools(self) -> Tools:
        return {spec.name: self._tool(name, spec) for name, spec in self._listing.items()}

    def _tool(self, name: str, spec: ToolSpec) -> RawTool:
        return RawTool(spec, "mcp", lambda arguments, _: self.call(name, arguments.values))

    def wake(self) -> None:
        self._tell(Start())

    def stop(self) -> None:
        self._life.cancel()

    async def wait_for_tools(self) -> None:
        """With last time's tools, the model can begin while the server is still starting."""
        if self._remembered is None:
            await self.wait_for_start()

    async def wait_for_start(self) -> None:
        """A slow server holds up turns only for the first seconds of its life."""
        with trio.move_on_at(self._patience):
            await self._first_attempt.wait()
        if not self._first_attempt.is_set():
            self.report(f"{self.title} is still starting. Its tools will join a later turn.")

    async def call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        return await self._ask(lambda scope, reply: CallTool(name, arguments, scope, reply))

    async def get_prompt(self, name: str, arguments: dict[str, str]) -> tuple[Block, ...]:
        answer: tuple[Block, ...] | str = await self._ask(
            lambda scope, reply: GetPrompt(name, arguments, scope, reply)
        )
        if isinstance(answer, str):
            raise MagentError(f"{self.title} refused the prompt: {answer}", "mcp_error")
        return answer

    async def _ask(self, message: Callable[[trio.CancelScope, Reply[R]], Message]) -> R:
        scope, seconds = trio.CancelScope(), self.launch.config.call_timeout
        try:
            with trio.move_on_after(seconds):
                return await self._mailbox.address.ask(lambda reply: message(scope, reply))
        except (ActorDead, MailboxFull) as error:
            why = self.problem or str(error)
            raise MagentError(f"{why}\nThe call may have had effects.", "mcp_stopped") from None
        finally:
            scope.cancel()
        self._tell(CheckAlive())
        raise MagentError(
            f"{self.title} did not answer in {seconds:g} s. The call may have had effects.",
            "timeout",
        )

    def _tell(self, message: Message) -> None:
        with contextlib.suppress(ActorDead, MailboxFull):
            self._mailbox.address.tell(message)

    async def _supervise(self) -> None:
        with self._mailbox, self._life:
            try:
                await supervise(self.title, self._serve, on_crash=self._mailbox.fail_asks_in_hand)
            except Escalation as error:  # it ends here: the session and other servers go on
                self._listing, self.prompts = {}, {}
                self.report(f"{error}, and is left off until /mcp restart.\n{self.problem}")

    async def _serve(self) -> None:
        message = await anext(self._mailbox)
        try:
            async with self._connected() as connection, trio.open_nursery() as calls:
                while True:
                    calls.start_soon(self._handle, message, connection)
                    message = await anext(self._mailbox)
        except Exception as error:
            cause = first_cause(error)
            why = self.launch.without_secrets(str(cause) or type(cause).__name__)
            self.report(f"{self.title} stopped: {why}")
            if not self._first_attempt.is_set():  # what it had last time is no longer a guide
                self._listing, self._remembered = {}, None
                remember(self.launch, None)
            self._first_attempt.set()
            if isinstance(cause, SignInNeeded):  # to try again would only be refused again
                self.refusal = cause.refusal
                self.stop()
            raise MagentError(self.problem or why) from None

    @contextlib.asynccontextmanager
    async def _connected(self) -> AsyncIterator["McpConnection"]:
        async with start_program(self.launch) as program:
            await load_sdk(with_oauth=self.launch.may_sign_in)
            from magent.tools.mcp.connection import connect  # noqa: PLC0415

            tokens = None
            if self.launch.may_sign_in:
                from magent.tools.mcp.oauth import Tokens  # noqa: PLC0415

                tokens = Tokens(self.launch)
            with tokens.noticing_refusals() if tokens else contextlib.nullcontext():
                async with connect(self.launch, program, tokens, self) as connection:
                    yield connection

    async def _handle(self, message: Message, connection: "McpConnection") -> None:
        if isinstance(message, CallTool) and not message.scope.cancel_called:
            with message.scope:
                message.reply.resolve(await connection.call(message.name, message.arguments))
        elif isinstance(message, GetPrompt) and not message.scope.cancel_called:
            with message.scope:
                message.reply.resolve(await connection.get_prompt(message.name, message.arguments))
        elif isinstance(message, CheckAlive):
            with trio.move_on_after(min(_PROBE_SECONDS, self.launch.config.call_timeout)) as wait:
                await connection.list_offers()
            if wait.cancelled_caught:
                raise MagentError("it no longer answers")

    def adopt_prompts(self, prompts: dict[str, ServerPrompt]) -> None:
        if prompts != self.prompts:
            self.prompts = prompts
            self._show(MenusChanged())

    def adopt_tools(self, listing: Listing) -> None:
        chosen = self.launch.config.tools
        wanted = {name: spec for name, spec in listing.items() if chosen is None or name in chosen}
        self._listing = {name: spec for name, spec in wanted.items() if _is_small(spec)}
        self.problem = None
        for name in wanted.keys() - self._listing.keys():
            why = f"its schema passes {_MAX_SCHEMA:,} bytes"
            self._show(Notice(f"{wanted[name].name} is left out: {why}."))
        if self._listing != self._remembered:
            self._remembered = self._listing
            remember(self.launch, self._listing)
        self._first_attempt.set()

    def report(self, problem: str) -> None:
        if problem != self.problem:
            self.problem = problem
            self._show(Notice(problem))


def _is_small(spec: ToolSpec) -> bool:
    return len(msgspec.json.encode(spec.parameters)) <= _MAX_SCHEMA
