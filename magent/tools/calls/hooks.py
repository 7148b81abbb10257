"""The user's hooks: commands from config.toml, and functions in Emacs. They can only object."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import trio
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.config.hooks import Hook, HookPoint
from magent.content.blocks import Context
from magent.content.events import Notice
from magent.content.messages import UserMessage
from magent.content.text import one_line, shorten
from magent.content.tools import ToolResult
from magent.editor.hooks import RunHooks
from magent.editor.protocol import ClientGone, EditorError
from magent.permissions.patterns import may_match_path
from magent.tools.calls.auditing import audit_call
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.output import LiveOutput
from magent.tools.kit.tool import Tool
from magent.workspace.revisions import find_revision, short

_EDITOR_SECONDS = 120
_MAX_VARIABLE = 100_000  # bytes; Linux refuses to start a program with one of 128 KB
_HEAD, _TAIL = 1_000, 3_000

_Use = tuple[Tool[Any], str | None]  # with the path that it was used on


class TurnHooks:
    def __init__(self, context: TurnContext) -> None:
        self._context = context
        self._used: set[_Use] = set()
        self._retries = 0

    async def before_tool(self, tool: Tool[Any], arguments: Any, call: Call) -> None:
        """Raises if a hook objects, or cannot be run."""
        if not self.has("before_tool"):
            return
        command = getattr(arguments, "command", "")
        for path in arguments.paths or (None,):
            event = self._event("before_tool", call, path)
            if said := await self._objections(event, [(tool, path)], command):
                source = "hook-deny"
                audit_call(call, "permission-decision", decision="deny", decision_source=source)
                raise MagentError(f"The user's hook stopped this call. {said}", "vetoed")

    async def after_tool(
        self, tool: Tool[Any], arguments: Any, call: Call, result: ToolResult
    ) -> ToolResult:
        """The result, with what the hooks said of an edit and did to its files."""
        self._used.update((tool, path) for path in arguments.paths or (None,))
        if tool.kind == "edit" and not result.error and self.has("after_edit"):
            for path in arguments.paths:
                result = await self._after_edit(tool, path, call, result)
        return result

    async def _after_edit(
        self, tool: Tool[Any], path: str, call: Call, result: ToolResult
    ) -> ToolResult:
        async with self._context.changes.command():
            said = await self._objections(self._event("after_edit", call, path), [(tool, path)])
        notes = [f"The edit was made, and then a hook failed. {said}"] if said else []
        text, metadata = result.text, result.metadata
        if old := metadata.get("revisions", {}).get(path):
            data = await self._context.workspace.read(path)
            if (new := await find_revision(data)) != old:
                text = text.replace(short(old), short(new))
                revisions = metadata["revisions"] | {path: new}
                metadata = {"revision": next(iter(revisions.values())), "revisions": revisions}
                notes.append("A hook then changed the file, so it differs from what you wrote.")
        return replace(result, text="\n".join([text, *notes]), metadata=metadata)

    async def end_of_turn(self) -> UserMessage | None:
        """What the model should put right before the turn may end."""
        context = self._context
        if not self.has("end_of_turn") or context.thread.header.kind == "child":
            return None
        if not (said := await self._objections(self._event("end_of_turn"), self._used)):
            return None
        summary = one_line(said, 200)
        if self._retries >= context.settings.hooks.max_retries:
            context.user.show(Notice(f"The turn ends with a hook still failing: {summary}"))
            return None
        self._retries += 1
        context.user.show(Notice(f"A hook failed, so the turn goes on: {summary}"))
        return UserMessage((Context(f"The user's end-of-turn checks failed. Fix this:\n{said}"),))

    def has(self, point: HookPoint) -> bool:
        return bool(self._commands(point)) or point in self._context.settings.editor_hooks

    def _commands(self, point: HookPoint) -> tuple[Hook, ...]:
        tables = (self._context.settings.hooks, self._context.authority.project.hooks)
        return tuple(hook for table in tables for hook in getattr(table, point))

    async def _objections(self, event: RunHooks, uses: Collection[_Use], command: str = "") -> str:
        variables = {
            "MAGENT_SESSION": event.session,
            "MAGENT_TOOL": event.tool,
            "MAGENT_ARGUMENTS": event.arguments,
            "MAGENT_FILE": event.file,
            "MAGENT_COMMAND": command,
        }
        hooks = (hook for hook in self._commands(event.point) if self._applies(hook, uses))
        said = [await self._run(hook, variables) for hook in hooks]
        if event.point in self._context.settings.editor_hooks:
            said += await self._run_in_editor(event)
        return "\n".join(shorten(text, _HEAD, _TAIL) for text in said if text)

    def _event(
        self, point: HookPoint, call: Call | None = None, path: str | None = None
    ) -> RunHooks:
        context = self._context
        name, arguments = (call.use.call.name, call.use.call.arguments) if call else (None, None)
        host = context.thread.header.scope.remote
        return RunHooks(
            point, context.thread.id, host, context.workspace.root, name, arguments, path
        )

    def _applies(self, hook: Hook, uses: Collection[_Use]) -> bool:
        root = self._context.workspace.root
        return not (hook.tools or hook.files) or any(
            (not hook.tools or tool.is_among(hook.tools))
            and (
                not hook.files or (path and any(may_match_path(p, path, root) for p in hook.files))
            )
            for tool, path in uses
        )

    async def _run(self, hook: Hook, variables: Mapping[str, str | None]) -> str | None:
        context, output = self._context, LiveOutput(self._context.masker)
        values = (f"{name}={value or ''}" for name, value in variables.items())
        argv = ["env", *(v for v in values if len(os.fsencode(v)) < _MAX_VARIABLE)]
        argv += ["bash", "-o", "pipefail", "-c", hook.command]
        ending = f"was stopped after {hook.timeout:g} s"
        with trio.move_on_after(hook.timeout):
            status = (await context.workspace.run(argv, context.environment, output.write)).status
            if not status:
                return None
            ending = f"exited with status {status}"
        return f"`{one_line(hook.command, 80)}` {ending}:\n{output.text().strip()}"

    async def _run_in_editor(self, event: RunHooks) -> list[str]:
        try:
            if not self._context.editor:
                raise ClientGone
            return await self._context.editor.ask(event, _EDITOR_SECONDS)
        except EditorError as error:
            problem = f"The hook functions in Emacs did not run: {error}"
            if event.point == "before_tool":  # they might have objected
                return [problem]
            self._context.user.show(Notice(problem))
            return []
