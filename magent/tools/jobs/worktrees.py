"""What a child changed in its worktree: showing it to the parent, and applying it."""

import os
from typing import Any

from magent.content.text import valid_unicode
from magent.permissions.guards.places import Guard
from magent.permissions.verdict import Access
from magent.tools.calls.accesses import path_access
from magent.tools.calls.consent import authorize
from magent.tools.kit.context import Call
from magent.tools.kit.jobs import Job
from magent.workspace.worktrees.merging import write_merge
from magent.workspace.worktrees.worktree import Worktree

_MAX_LISTED = 200
_BEYOND_UNDO = Guard("ask", "undo does not cover a link or a submodule", None)


async def describe(call: Call, job: Job) -> dict[str, Any]:
    worktree = await call.context.jobs.worktree_of(job)
    if not await worktree.exists():
        return {"diff": ""}
    theirs = await worktree.snapshot()
    changed = list(await worktree.changed(worktree.base, theirs))
    may_show = call.context.authority.may_show
    shown = [name for name in changed[:_MAX_LISTED] if may_show(f"{worktree.top}/{name}")]
    report = {
        "worktree": worktree.path,
        "next_action": "close_agent, with apply=true to merge the diff",
        "changed_but_not_shown": len(changed) - len(shown),
        "git_ignored_and_deleted_on_close": (await worktree.ignored())[:_MAX_LISTED],
    }
    diff = await worktree.diff(worktree.base, theirs, *shown) if shown else ""
    return {key: value for key, value in report.items() if value} | {"diff": valid_unicode(diff)}


async def conclude(call: Call, job: Job, apply: bool) -> dict[str, Any]:
    """Remove the worktree, but only if the project then has all of its changes."""
    worktree = await call.context.jobs.worktree_of(job)
    if not await worktree.exists():
        return {"applied": []} if apply else {}
    merged = await worktree.snapshot() if apply else worktree.base
    report: dict[str, Any] = {"applied": await _apply(call, worktree, merged)} if apply else {}
    if not await worktree.remove_if_it_holds(merged):
        report["unmerged_work_kept_in"] = worktree.path
    return report


async def _apply(call: Call, worktree: Worktree, theirs: str) -> list[str]:
    workspace = call.context.workspace
    if not await worktree.changed(worktree.base, theirs):
        return []
    ours, merged = await worktree.merge(theirs)
    if not (changes := await worktree.changed(ours, merged)):
        return []
    keys = {name: "edit" if change.letter == "M" else "write" for name, change in changes.items()}
    accesses = [
        await path_access(key, os.path.join(worktree.top, name), call.context)
        for name, key in keys.items()
    ]
    accesses += [
        Access(keys[name], os.path.join(worktree.top, name), runs_later=_BEYOND_UNDO)
        for name, change in changes.items()
        if not change.is_regular_file
    ]
    await authorize(call, accesses, valid_unicode(await worktree.diff(ours, merged)))
    await write_merge(worktree, ours, merged, workspace, call.context.changes)
    await workspace.refresh_buffers()
    return list(changes)
