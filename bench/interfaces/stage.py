"""Sets up the home, project, model and web site that one piece of work needs."""

import contextlib
import functools
import json
import time
from dataclasses import dataclass
from pathlib import Path

from bench.harness import commit_all, scratch
from bench.interfaces.inputs import prose
from bench.interfaces.work import EARLIER_PROMPT, END, GREETING, LONG_PROMPT, PROMPT, Work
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
    asked = max(n for n, message in enumerate(body["messages"]) if _is_prompt(message))
    prompt, done = str(body["messages"][asked]["content"]), roles[asked:].count("assistant")
    if PROMPT in prompt:
        reply = [*work.replies, work.answer][done]
    elif LONG_PROMPT in prompt:
        time.sleep(0.02)
        reply = Reply("Still here.", [("glob", {"pattern": f"{done}.py"})])
    elif GREETING in prompt or EARLIER_PROMPT in prompt:  # untimed, so it must not show END
        reply = [*(work.earlier if EARLIER_PROMPT in prompt else ()), Reply("Ready.")][done]
    else:  # a child agent's, or a command's own request
        reply = Reply(END)
    calls = [
        (name, json.dumps(values).replace("SITE/", f"{site}/")) for name, values in reply.calls
    ]
    return Reply(reply.text, calls, reply.reasoning)


def _is_prompt(message):
    """A tool's image is sent in a user message too."""
    return message["role"] == "user" and "'image_url'" not in str(message["content"])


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
            commit_all(project)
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
