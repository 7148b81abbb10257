"""Running shell commands."""

import trio

from magent.config.errors import MagentError
from magent.content.tools import ToolResult
from magent.tools.context import Call
from magent.tools.tool import Arguments, tool


class Bash(Arguments, frozen=True):
    command: str


@tool("bash", "execute", "project-process", subject="command")
async def bash(args: Bash, call: Call) -> ToolResult:
    """Run a command in the project root, with no input. Each call is a new shell."""
    if "\0" in args.command:
        raise MagentError("A command cannot hold a NUL character.", "invalid_arguments")
    context = call.context
    argv = ["bash", "-o", "pipefail", "-c", args.command]
    with trio.move_on_after(context.settings.bash_timeout):
        ended = await context.workspace.run(argv, context.environment, call.output.write)
        text = call.output.text()
        if ended.left_running:
            text += "\n[Processes that the command left running were stopped.]"
        if ended.status:
            return ToolResult(f"{text}\n[exit status {ended.status}]", "exit_status")
        return ToolResult(text)
    seconds = context.settings.bash_timeout
    return ToolResult(f"{call.output.text()}\n[Stopped after {seconds:g} s.]", "timeout")


TOOLS = (bash,)
