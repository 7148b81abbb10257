"""Waiting for jobs, closing them, and what the model is told of each."""

import contextlib
from typing import Any

import trio

from magent.config.errors import MagentError
from magent.content.text import plain_output
from magent.tools.jobs import worktrees as job_worktrees
from magent.tools.kit.context import Call
from magent.tools.kit.jobs import Job, Jobs, RunningJob

Report = dict[str, Any]
_OVERLAP = 4096


def chosen(jobs: Jobs, ids: list[str]) -> list[str]:
    """By default, the children with news. A dev server never ends, so commands come second."""
    if ids:
        return [jobs.get(id).id for id in ids]
    news = [job for job in jobs.all() if job.status != "closed" and job.id not in jobs.reported]
    return [job.id for job in [job for job in news if job.agent] or news]


async def wait(call: Call, ids: list[str], seconds: float, until: str | None) -> str:
    """How the wait ended. Meanwhile, what the jobs do shows in this call."""
    runs = [run for id in ids if (run := call.context.jobs.table.runs.get(id))]
    status = "timeout"

    async def stop_if_steered(scope: trio.CancelScope) -> None:
        nonlocal status
        await call.context.jobs.until_steered()
        status = "new_message"
        scope.cancel()

    with trio.CancelScope() as matching, contextlib.ExitStack() as watching:
        for run in runs:
            watching.enter_context(run.watched_by(call.output.write))
            if until:
                trigger = _Trigger(until, matching)
                trigger.feed(run.unread().encode())
                watching.enter_context(run.watched_by(trigger.feed))
        async with trio.open_nursery() as waiting:
            waiting.cancel_scope.relative_deadline = seconds
            waiting.start_soon(stop_if_steered, waiting.cancel_scope)
            for run in runs:
                await run.ended.wait()
            waiting.cancel_scope.cancel()
    if all(run.ended.is_set() for run in runs):
        return "completed"
    return "matched" if matching.cancel_called else status


async def report(call: Call, id: str) -> Report:
    jobs = call.context.jobs.table
    job = jobs.get(id)
    if run := jobs.runs.get(id):
        return job.summary() | _so_far(job, run)
    jobs.reported.add(id)
    ending = {"result" if job.agent else "output": job.result, "error": job.error}
    if job.agent and job.error:  # its prompt may have been left out of its history
        ending["next_action"] = "To retry, call send_agent_message with the whole task."
    try:
        changes = await job_worktrees.describe(call, job) if job.isolated else {}
    except MagentError as error:  # the answer, and the other jobs, are still worth having
        changes = {"worktree_error": str(error)}
    return job.summary() | {key: text for key, text in ending.items() if text} | changes


async def close(call: Call, id: str, apply: bool) -> Report:
    jobs = call.context.jobs.table
    job = jobs.get(id)
    if apply and not job.isolated:
        raise MagentError(f"{id} has no worktree. Close it without `apply`.", "invalid")
    if apply and id in jobs.runs:
        raise MagentError(f"{id} is still running. Call wait_agent before you apply.", "busy")
    if job.status == "closed" and not apply:
        return {"status": "already_closed"}
    if run := jobs.cancel(id):
        await run.ended.wait()
    result: Report = {"status": "closed"}
    if job.isolated:
        result |= await job_worktrees.conclude(call, job, apply)
    elif not job.agent and id not in jobs.reported:
        result["output"] = jobs.get(id).result or ""
    jobs.close(id)
    return result


def _so_far(job: Job, run: RunningJob) -> Report:
    return {"doing": run.activity or "thinking"} if job.agent else {"output": run.read()}


class _Trigger:
    """Cancels a scope when a text goes by, even in colour or split between two pieces."""

    def __init__(self, wanted: str, scope: trio.CancelScope) -> None:
        self._wanted, self._scope, self._recent = wanted, scope, b""

    def feed(self, piece: bytes) -> None:
        seen = self._recent + piece
        if self._wanted in plain_output(seen.decode(errors="replace")):
            self._scope.cancel()
        self._recent = seen[-_OVERLAP:]
