"""Takes a reply's calls through parsing, permission and execution, and records each result."""

from typing import Any

import trio
from msgspec.structs import replace

from actors.tree import Name
from magent.config.errors import MagentError, explain, first_cause
from magent.content.events import Approval, ItemStatus
from magent.content.messages import ToolUse
from magent.content.text import one_line, printable
from magent.content.tools import INTERRUPTED, ToolCall, ToolResult
from magent.ledger.model import Item
from magent.permissions.authority import Access
from magent.tools.catalog import Tools
from magent.tools.context import Call, TurnContext
from magent.tools.output import LiveOutput, capped
from magent.tools.tool import Tool

_TITLE_WIDTH = 100


class Toolbox:
    """The tools of one turn."""

    def __init__(self, tools: Tools, context: TurnContext) -> None:
        self.tools, self.context = tools, context
        self.specs = [tool.spec for tool in tools.values()]

    def describe(self, call: ToolCall) -> ToolUse:
        try:
            tool, arguments = self._parse(call)
        except MagentError:
            return ToolUse(call, printable(one_line(call.name, _TITLE_WIDTH)) or "unnamed tool")
        subject = str(getattr(arguments, tool.subject or "", None) or "")
        subject = subject.removeprefix(f"{self.context.workspace.root}/")
        title = subject if tool.kind == "execute" and subject else f"{tool.name} {subject}"
        return ToolUse(call, printable(one_line(title, _TITLE_WIDTH)), tool.kind)

    async def run(self, items: list[Item]) -> None:
        """Run pending calls so that they take effect in order."""
        for item in items:
            assert isinstance(item.body, ToolUse)
            call = Call(item.body, self.context, LiveOutput())
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._settle, item, call, name=Name(f"tool {call.use.title}"))

    async def _settle(self, item: Item, call: Call) -> None:
        try:
            tool, arguments = self._parse(call.use.call)
            arguments = await self._authorize(tool, arguments, call)
            await trio.lowlevel.checkpoint_if_cancelled()
            self.context.thread.update(item, "in-progress")
            result = await tool.run(arguments, call)
        except Exception as error:  # the crash boundary: a call is reported, never run again
            result = _failure(error)
        except BaseException:
            if so_far := call.output.text():
                text = f"{INTERRUPTED.text} Its output so far:\n{so_far}"
                self._record(item, call, "cancelled", replace(INTERRUPTED, text=text))
            raise
        self._record(item, call, "failed" if result.error else "completed", result)

    def _record(self, item: Item, call: Call, status: ItemStatus, result: ToolResult) -> None:
        self.context.thread.update(item, status, replace(call.use, result=capped(result)))

    def _parse(self, call: ToolCall) -> tuple[Tool[Any], Any]:
        if not (tool := self.tools.get(call.name)):
            names = ", ".join(self.tools) or "none"
            raise MagentError(f"No tool {call.name!r} here. You have: {names}.", "unknown_tool")
        return tool, tool.parse(call.arguments)

    async def _authorize(self, tool: Tool[Any], arguments: Any, call: Call) -> Any:
        """The arguments to run with, their path resolved. Raises unless the call may run."""
        if (path := getattr(arguments, "path", None)) is not None:
            path = await self.context.workspace.resolve(path)
            arguments = replace(arguments, path=path)
        access = Access(tool.key, path, getattr(arguments, "command", None))
        decision = self.context.authority.decide(access)
        if decision == "deny":
            raise MagentError(f"The permission rules forbid: {access.label}", "denied")
        if decision == "ask":
            diffs = await tool.preview(arguments, call) if tool.preview else ()
            approval = Approval(call.use, access.command or access.label, diffs, access.label)
            match await self.context.user.approve(approval):
                case "always":
                    self.context.authority.grant(access)
                case "reject":
                    raise MagentError("The user rejected this call. Do not retry it.", "rejected")
                case "cancelled":
                    raise MagentError("Not run: it needs approval, and got none.", "not_run")
        return arguments


def _failure(error: Exception) -> ToolResult:
    cause = first_cause(error)
    if isinstance(cause, OSError):
        code = "not_found" if isinstance(cause, FileNotFoundError) else "os_error"
        return ToolResult(": ".join(map(str, filter(None, (cause.filename, cause.strerror)))), code)
    known = explain(error)
    return ToolResult(str(known), known.code)
