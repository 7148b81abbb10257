"""The four ways in. Each does a Stage's work as a user would, and approves what is asked."""

import contextlib
import json
import os
import subprocess
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import trio

from bench.interfaces.stage import Stage
from bench.interfaces.works import EARLIER_PROMPT, GREETING, PROMPT, Work
from magent.api import allow_all, open_magent
from tests.support.acp import MAGENT
from tests.support.emacs import BATCH
from tests.support.sshd import Sshd

_SECONDS = 300


class Timing(NamedTuple):
    ms: float
    shown: str
    pause: float | None = None  # the longest for which Emacs could not have taken a key


class Interface(NamedTuple):
    drive: Callable[[Stage], Timing]
    offers: Callable[[Work], object]


def by_m_x(stage):
    names = " ".join({name for reply in stage.work.replies for name, _ in reply.calls})
    return in_emacs(stage, stage.work.command or f"(magent-bench-action '({names}))")


def in_terminal(stage):
    work, session = stage.work, ("--session", stage.session) if stage.session else ()

    def magent(*arguments, input=""):
        options = {"cwd": stage.project, "input": input, "text": True, "timeout": _SECONDS}
        return subprocess.run([MAGENT, *arguments], capture_output=True, check=True, **options)

    if work.earlier:
        magent("run", "--yes", EARLIER_PROMPT)
        session = ("--continue",)
    argv = [stage.session if word == "ID" else word for word in work.argv or ()]
    began = time.perf_counter()
    ended = magent(*argv or ("run", "--yes", *session, "-"), input=work.prompt)
    return Timing(_since(began), ended.stdout)


def from_python(stage):
    async def work():
        options = {"approve": allow_all, "resume": stage.session}
        async with open_magent() as magent:
            async with magent.session(stage.project) as session:
                await session.ask(GREETING)
            began = time.perf_counter()
            async with magent.session(stage.project, **options) as session:
                if stage.work.earlier:
                    await session.ask(EARLIER_PROMPT)
                    began = time.perf_counter()
                text = await session.ask(stage.work.prompt)
                return Timing(_since(began), text)

    return trio.run(work)


def in_emacs(stage, command=None):
    work = stage.work
    settings = tomllib.loads((stage.home / "config.toml").read_text())
    job = {
        "program": MAGENT,
        "prompt": work.prompt,
        "command": command,
        "shows": work.shows,
        "earlier": EARLIER_PROMPT if work.earlier else GREETING,
        "session": stage.session,
        "opens": work.is_cold or (work.prompt == PROMPT and bool(stage.session)),
        "visits": work.visits,
        "lisp": work.lisp,
    }
    environment = {
        "HOME": str(stage.home),  # agent-shell keeps files there
        "MODEL_HOST": urlsplit(settings["providers"]["bench"]["base_url"]).netloc,
    }
    with contextlib.ExitStack() as stack:
        if work.is_remote:
            sshd = stack.enter_context(contextlib.closing(Sshd(stage.home / "ssh")))
            job |= {"ssh": str(sshd.client_config), "root": f"{sshd.prefix}{stage.project}/"}
        ended = subprocess.run(
            [*BATCH, "-l", Path(__file__).with_name("magent-bench.el"), "-f", "magent-bench-run"],
            input=json.dumps(job) + "\n",
            cwd=stage.project,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
    assert ended.returncode == 0, ended.stderr[-3000:]
    return Timing(*json.loads(ended.stdout))


def _since(began):
    return (time.perf_counter() - began) * 1000


INTERFACES = {
    "agent-shell": Interface(in_emacs, lambda work: work.prompt),
    "`M-x`": Interface(
        by_m_x,
        lambda w: w.command or (w.prompt.startswith(PROMPT) and not (w.stored_turns or w.is_cold)),
    ),
    "Terminal": Interface(in_terminal, lambda w: (w.argv or w.prompt) and not w.needs_emacs),
    "Python": Interface(from_python, lambda work: work.prompt and not work.needs_emacs),
}
