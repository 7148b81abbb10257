"""Sets up the home, project, model and web site that one piece of work needs."""

import contextlib
import functools
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.harness import scratch
from bench.interfaces.works import EARLIER_PROMPT, END, GREETING, PROMPT, Work, prose
from bench.ledger import add_session
from magent.config.paths import find_paths
from magent.content.messages import ToolUse
from magent.ledger.store import Store
from tests.support.definitions import write, write_skill
from tests.support.model import Reply
from tests.support.site import Page, Site


@dataclass
class Stage:
    work: Work
    home: Path
    project: Path
    session: str | None  # the stored one to go on with


def play(work, site, body):
    """The model's part: the next of the replies that belong to the latest prompt."""
    if work.answer.raw:
        return work.answer
    roles = [message["role"] for message in body["messages"]]
    # A user message right after a result only carries that result's image.
    asked = max(n for n, role in enumerate(roles) if role == "user" and roles[n - 1] != "tool")
    prompt, done = str(body["messages"][asked]["content"]), roles[asked:].count("assistant")
    if PROMPT in prompt:
        reply = [*work.replies, work.answer][done]
    elif prompt.startswith((GREETING, EARLIER_PROMPT)):  # untimed, so it must not show END
        reply = [*(work.earlier if EARLIER_PROMPT in prompt else ()), Reply("Ready.")][done]
    else:  # a child agent's, or a command's own request
        reply = Reply(END)
    calls = [
        (name, json.dumps(values).replace("SITE/", f"{site}/")) for name, values in reply.calls
    ]
    return Reply(reply.text, calls, reply.reasoning)


@contextlib.contextmanager
def staged(work, tree):
    with Site() as site:
        site.pages = {path: Page(body, "text/html") for path, body in work.pages.items()}
        settings = f"generate_titles = false\n{work.settings.replace('SITE', site.url)}"
        with scratch(functools.partial(play, work, site.url), settings, work.api) as (
            home,
            project,
        ):
            for name, text in work.files.items():
                write(project / name, text)
            identity = "-c user.name=bench -c user.email=bench@example.org -c core.compression=0"
            commit = f"git {identity} add . && git {identity} commit -qm files --allow-empty"
            subprocess.run(commit, shell=True, cwd=project, check=True)
            for number in range(work.skills):
                write_skill(home / "skills", f"skill-{number}", _instructions())
            with contextlib.closing(Store(find_paths(home).ledger)) as store:
                stored = work.stored_turns and add_session(store, project, work.stored_turns).id
                yield Stage(work, home, tree if work.in_tree else project, stored or None)
                _check_that_it_all_ran(work, store)


@functools.cache
def _instructions():
    return prose(4000)


def _check_that_it_all_ran(work, store):
    turns = [turn for (id,) in store.query("SELECT id FROM threads") for turn in store.turns(id)]
    uses = [item.body for turn in turns for item in turn.items if isinstance(item.body, ToolUse)]
    for turn in turns:
        assert turn.status == "completed", turn
    for use in uses:
        assert use.result and not use.result.error, use.result
    assert len(uses) >= sum(len(reply.calls) for reply in work.replies)
    assert len(turns) >= work.stored_turns * (1 + work.forks)
