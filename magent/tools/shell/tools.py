"""Running shell commands."""

import math
import re
from typing import Annotated

import trio
from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.events import Outcome
from magent.content.tools import ToolResult
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.jobs import RunningJob
from magent.tools.kit.output import BOUNDED, page_size
from magent.tools.kit.tool import Arguments, tool
from magent.tools.shell.pipelines import Stages
from magent.tools.shell.revisions import unchanged_revisions, viewed_files
from magent.workspace.protocol import Sink

MAX_BACKGROUND = 32
MAX_OUTPUT = 20_000
# A test runner's progress bar, but for its last line and those that show a failure.
_PASSED_TESTS = re.compile(r"^[.sx]+ +\[ *\d\d?%\]\n", re.M)


class Bash(Arguments, frozen=True):
    command: str
    timeout: Annotated[float, Meta(gt=0, description="Seconds; default 300")] | None = None
    background: bool = False


@tool("bash", "execute", "project-process", subject="command")
async def bash(args: Bash, call: Call) -> ToolResult:
    """Run a command in the project root, with no input. Each call is a new shell. Output over
    20 KB loses its middle. For servers and long builds use `background`, not `&`."""
    if args.background:
        return _start_job(args, call)
    seconds = args.timeout or call.context.settings.bash_timeout
    call.output.limit = min(MAX_OUTPUT, page_size(call.context.thread))
    viewed = await viewed_files(args.command, call.context)
    ending = await _run(args.command, seconds, call.context, call.output.write)
    call.output.end()
    output = call.output.text() if viewed else _PASSED_TESTS.sub("", call.output.text())
    text = output + ending.text + await unchanged_revisions(viewed, call.context)
    return ToolResult(text, ending.error, metadata={BOUNDED: True})


async def _run(command: str, seconds: float, context: TurnContext, sink: Sink) -> ToolResult:
    """How the command ended, in lines to put after its output."""
    stages = Stages(command, sink) if "|" in command else None
    argv = ["bash", "-c", stages.script if stages else command]
    with trio.move_on_after(seconds) as limit:
        ended = await context.workspace.run(
            argv, context.environment, stages.feed if stages else sink
        )
    text = stages.end() if stages else ""
    await context.workspace.refresh_buffers()
    if limit.cancelled_caught:
        return ToolResult(f"{text}\n[Stopped after {seconds:g} s.]", "timeout")
    if ended.left_running:
        text += "\n[Processes that the command left running were stopped.]"
    if ended.status:
        return ToolResult(f"{text}\n[exit status {ended.status}]", "exit_status")
    return ToolResult(text)


def _start_job(args: Bash, call: Call) -> ToolResult:
    context, jobs = call.context, call.context.jobs.table
    if not context.jobs.can_be_read():
        raise MagentError(
            "You have no wait_agent to read a background command with. Run it in the foreground.",
            "denied",
        )
    if sum(not jobs.get(id).agent for id in jobs.runs) >= MAX_BACKGROUND:
        raise MagentError(
            f"{MAX_BACKGROUND} background commands are running. Stop one with close_agent.", "busy"
        )

    async def work(run: RunningJob) -> Outcome:
        ending = await _run(args.command, args.timeout or math.inf, context, run.write)
        if ending.error:
            return Outcome("failed", ending.text.strip())
        run.write(ending.text.encode())
        return Outcome("completed")

    job = jobs.new(call.use.title)
    context.jobs.start(job, work)
    return ToolResult(f"Started as {job.id}. wait_agent reads its output; close_agent stops it.")


TOOLS = (bash,)
