"""Takes a reply's calls through parsing, permission and execution, and records each result."""

import contextlib
from collections.abc import Iterator
from typing import Any

import trio
from msgspec.structs import replace

from actors.tree import Name
from magent.config.errors import MagentError, explain, first_cause
from magent.content.credentials import MASK
from magent.content.events import ItemStatus, ToolOutput
from magent.content.messages import ToolUse
from magent.content.text import one_line, printable, valid_unicode
from magent.content.tools import INTERRUPTED, ToolCall, ToolResult
from magent.ledger.model import Item
from magent.tools.calls import accesses, consent, near_misses
from magent.tools.calls.auditing import audit_call
from magent.tools.calls.hooks import TurnHooks
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.output import LiveOutput, capped, masked
from magent.tools.kit.spill import Spill
from magent.tools.kit.tool import RawTool, Tool, Tools

_TITLE_WIDTH = 100
_MAX_OVERLAP = 8
_AUDIT_STATUSES = {None: "ok", "timeout": "timeout", "interrupted": "interrupted"}


class Toolbox:
    """The tools of one turn."""

    def __init__(self, tools: Tools, context: TurnContext) -> None:
        self.tools, self.context = tools, context
        self.specs = [tool.spec for tool in tools.values()]
        self.hooks = TurnHooks(context)

    def describe(self, call: ToolCall) -> ToolUse:
        call = near_misses.mended(call, self.tools)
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
        await self.context.thread.stored()  # the client must know of a call before its question
        asking = consent.Consent(self.hooks)
        while items:
            count = await self._count_overlapping(items) if len(items) > 1 else 1
            async with trio.open_nursery() as nursery:
                for item in items[:count]:
                    name = Name(f"tool {_use(item).title}")
                    nursery.start_soon(self._settle, item, asking, items[count:], name=name)
            items = items[count:]

    async def _count_overlapping(self, items: list[Item]) -> int:
        """How many calls can start now: a run of reads that need no approval, or else one."""
        count = 0
        with contextlib.suppress(Exception):  # the call's own run will report it
            for item in items[:_MAX_OVERLAP]:
                tool, arguments = self._parse(_use(item).call)
                if not tool.read_only:
                    break
                arguments = await accesses.resolved(arguments, self.context)
                if (await accesses.judge(tool, arguments, self.context)).decision == "ask":
                    break
                count += 1
        return count or 1

    async def _settle(self, item: Item, asking: consent.Consent, later: list[Item]) -> None:
        use, context = _use(item), self.context
        output = LiveOutput(
            context.masker,
            self._new_spill(),
            lambda text: context.user.show(ToolOutput(use.call.id, text)),
        )
        try:
            result = await self._attempt(item, Call(use, context, output), asking, later)
        except Exception as error:  # the crash boundary: a call is reported, never run again
            result = _failure(error)
        except BaseException:
            if so_far := output.text():
                text = f"{INTERRUPTED.text} Its output so far:\n{so_far}"
                self._record(item, "cancelled", replace(INTERRUPTED, text=text))
            raise
        self._record(item, "failed" if result.error else "completed", result)

    async def _attempt(
        self, item: Item, call: Call, asking: consent.Consent, later: list[Item]
    ) -> ToolResult:
        context = self.context
        tool, arguments = self._parse(call.use.call)
        if (tool.kind == "execute" or isinstance(tool, RawTool)) and (
            mask := MASK.search(valid_unicode(str(arguments)).encode())
        ):
            raise MagentError(
                f"Not run: {mask[0].decode()} is only a mask, and must not take the place of the "
                "real value. Have the command read that from its file or its variable.",
                "masked",
            )
        permit = await asking.authorize((tool, arguments, call), self._pending(later))
        arguments, call = permit.arguments, permit.call
        await trio.lowlevel.checkpoint_if_cancelled()
        context.thread.update(item, "in-progress")
        await context.thread.stored()  # or after a crash it would seem never to have run
        own = _within_locality(tool, call)
        if tool.read_only:
            result = await tool.run(arguments, own)
        else:
            result = await _act(tool, arguments, own, permit.only_looks)
        return await self.hooks.after_tool(tool, arguments, call, result)

    def _pending(self, items: list[Item]) -> Iterator[consent.Pending]:
        for use in map(_use, items):
            with contextlib.suppress(MagentError):  # the call's own run will report it
                yield (
                    *self._parse(use.call),
                    Call(use, self.context, LiveOutput(self.context.masker)),
                )

    def _record(self, item: Item, status: ItemStatus, result: ToolResult) -> None:
        finished = replace(
            _use(item), result=capped(masked(result, self.context.masker), self._new_spill())
        )
        self.context.thread.update(item, status, finished)

    def _new_spill(self) -> Spill:
        return Spill(self.context.paths, self.context.thread.id)

    def _parse(self, call: ToolCall) -> tuple[Tool[Any], Any]:
        return near_misses.parsed(call, self.tools, self.context.settings.bash_timeout)


def _within_locality(tool: Tool[Any], call: Call) -> Call:
    """Only a tool that is declared to run on the project's host may start a process there."""
    if tool.locality == "project-process" or not call.context.workspace.remote:
        return call
    workspace = call.context.workspace.without_remote_processes()
    return replace(call, context=replace(call.context, workspace=workspace))


async def _act(tool: Tool[Any], arguments: Any, call: Call, only_looks: bool) -> ToolResult:
    """Run a tool that has effects. It is audited, and what a command changes can be undone."""
    audit_call(call, "tool-call-start")
    result = INTERRUPTED
    try:
        if tool.kind == "execute" and not only_looks:
            async with call.context.changes.command():
                result = await tool.run(arguments, call)
        else:
            result = await tool.run(arguments, call)
    except Exception as error:
        result = _failure(error)
    finally:
        if tool.kind != "edit":
            call.context.autorun.forget()
        status = _AUDIT_STATUSES.get(result.error, "error")
        audit_call(call, "tool-call-end", status=status, result_length=len(result.text))
    return result


def _use(item: Item) -> ToolUse:
    assert isinstance(item.body, ToolUse)
    return item.body


def _failure(error: Exception) -> ToolResult:
    cause = first_cause(error)
    if isinstance(cause, OSError):
        code = "not_found" if isinstance(cause, FileNotFoundError) else "os_error"
        return ToolResult(": ".join(map(str, filter(None, (cause.filename, cause.strerror)))), code)
    known = explain(error)
    return ToolResult(str(known), known.code)
