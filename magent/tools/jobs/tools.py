"""Child agents and background commands."""

import json
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.text import one_line, printable
from magent.content.tools import ToolResult
from magent.tools.jobs.reports import chosen, close, report, wait
from magent.tools.kit.context import Call
from magent.tools.kit.tool import UNLISTED, Arguments, tool

_Message = Annotated[str, Meta(min_length=1)]
_PATIENT_SECONDS = 10  # a wait this long does not count towards the limit on repeats


class SpawnAgent(Arguments, frozen=True):
    agent: str
    prompt: _Message
    task_name: str | None = None
    worktree: bool = False


@tool("agent", "other", "local", subject="task_name")
async def spawn_agent(args: SpawnAgent, call: Call) -> ToolResult:
    """Start a child agent, which sees only `prompt`, and return at once. With `worktree` it
    edits its own git worktree."""
    name = printable(one_line(args.task_name or "", 40))
    job = await call.context.jobs.spawn(
        call.use.call.id, args.agent, args.prompt, name, args.worktree
    )
    return as_json(status="started", job=job.summary(), next_action="wait_agent")


class SendAgentMessage(Arguments, frozen=True):
    job_id: str
    message: _Message


@tool("agent", "other", "local", subject="job_id")
async def send_agent_message(args: SendAgentMessage, call: Call) -> ToolResult:
    """Steer a running child, or give a finished one a new turn."""
    job = call.context.jobs.table.get(args.job_id)
    if not job.agent or job.status == "closed":
        what = "closed" if job.agent else "a command"
        raise MagentError(f"{job.id} is {what}, and takes no messages. Use spawn_agent.", "invalid")
    status = await call.context.jobs.send(call.use.call.id, job, args.message)
    return as_json(status=status, next_action="wait_agent")


class WaitAgent(Arguments, frozen=True):
    job_id: str | None = None
    job_ids: Annotated[tuple[str, ...], UNLISTED] = ()
    timeout: Annotated[float, Meta(ge=0)] | None = None
    until: str | None = None


@tool("agent", "other", "local", subject="job_id")
async def wait_agent(args: WaitAgent, call: Call) -> ToolResult:
    """Get the results of jobs (default: all children), or a background command's new output.
    Waits for their end, for output containing `until`, or `timeout` seconds; 0 polls."""
    ids = chosen(
        call.context.jobs.table, list(dict.fromkeys(filter(None, (args.job_id, *args.job_ids))))
    )
    seconds = call.context.settings.request_timeout if args.timeout is None else args.timeout
    status = await wait(call, ids, seconds, args.until)
    result = as_json(status=status, jobs=[await report(call, id) for id in ids])
    patient = status == "timeout" and seconds >= _PATIENT_SECONDS
    return replace(result, metadata={"waited": True}) if patient else result


class ListAgents(Arguments, frozen=True):
    include_closed: Annotated[bool, UNLISTED] = False


@tool("agent", "other", "local", read_only=True)
async def list_agents(args: ListAgents, call: Call) -> ToolResult:
    """List jobs, and the agents you can spawn."""
    hidden = () if args.include_closed else ("closed", "cancelled")
    jobs = [job.summary() for job in call.context.jobs.table.all() if job.status not in hidden]
    return as_json(jobs=jobs, agents=call.context.jobs.agents())


class CloseAgent(Arguments, frozen=True):
    job_id: str
    close_reason: Annotated[str | None, UNLISTED] = None
    apply: bool = False


@tool("agent", "other", "local", subject="job_id")
async def close_agent(args: CloseAgent, call: Call) -> ToolResult:
    """Stop and close a job. `apply` first merges its worktree's diff into the project."""
    return as_json(**await close(call, args.job_id, args.apply))


def as_json(**fields: object) -> ToolResult:
    return ToolResult(json.dumps(fields, ensure_ascii=False))


TOOLS = (spawn_agent, send_agent_message, wait_agent, list_agents, close_agent)
