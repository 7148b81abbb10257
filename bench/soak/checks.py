"""What must hold after a soak. Each check returns the faults that it finds."""

import contextlib
import json
import subprocess
import time

import psutil

from magent.config.paths import find_paths, space_used
from magent.content.messages import AssistantMessage, ToolUse
from magent.ledger.store import Store
from magent.workspace.undo.kept import KEPT

MB = 2**20
# About twice what is usual, so that only a leak passes them.
_MEMORY, _MEMORY_FOR_A_USER = 120 * MB, 2 * MB
_DISK, _DISK_FOR_AN_ITEM = 16 * MB, 8 * 2**10


def stored_items(home):
    with contextlib.closing(Store(find_paths(home).ledger)) as store:
        sessions = [id for (id,) in store.query("SELECT id FROM threads")]
        return [(id, item) for id in sessions for turn in store.turns(id) for item in turn.items]


def _completed_calls(items):
    done = ((session, item.body) for session, item in items if item.status == "completed")
    return [(session, body) for session, body in done if isinstance(body, ToolUse)]


def lost(acknowledged, items):
    stored = {(id, item.body.text) for id, item in items if isinstance(item.body, AssistantMessage)}
    for session, use in _completed_calls(items):
        stored.add((session, use.call.id))
        if use.call.name == "ask_user":
            stored.add((session, use.result.text.rpartition("A: ")[2]))
    return acknowledged - stored


def destroyed(items, home, project):
    """A file that the agent wrote is in the project, or else whatever removed it kept a copy."""
    writes = (use.call for _, use in _completed_calls(items) if use.call.name == "write_file")
    found = {file.name for file in [*project.glob("*.txt"), *(home / KEPT).rglob("*.txt")]}
    return {json.loads(each.arguments)["path"] for each in writes} - found


def git_state(project):
    """The user's index, refs and worktrees, which must end as they began."""
    command = "git ls-files --stage; git for-each-ref; git worktree list --porcelain"
    ended = subprocess.run(command, shell=True, cwd=project, capture_output=True, text=True)
    return {*ended.stdout.splitlines(), *project.glob(".git/magent/worktrees/*")}


def too_much_memory(peak, users):
    most = _MEMORY + users * _MEMORY_FOR_A_USER
    return [f"The daemon held {peak // MB} MB, over {most // MB}."] if peak > most else []


def disk_used(home, project):
    return space_used(home, project / ".git")


def too_much_disk(used, items):
    most = _DISK + len(items) * _DISK_FOR_AN_ITEM
    return [f"{used // MB} MB are on disk, over {most // MB}."] if used > most else []


def left_running(project):
    time.sleep(1)
    processes = psutil.process_iter(["cwd", "cmdline"])
    return [p.info for p in processes if (p.info["cwd"] or "").startswith(str(project))]


def bugs_logged(home):
    logs = (file.read_text() for file in home.glob("magent.log*"))
    return [text[text.index("Traceback") :][:4000] for text in logs if "Traceback" in text]
