"""The four ways in. Each does a Stage's work as a user would, and approves what is asked."""

import contextlib
import json
import subprocess
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import trio

from bench.interfaces.stage import Stage
from bench.interfaces.work import GREETING, PROMPT, Work
from bench.screen import on_a_screen
from magent.api import allow_all, open_magent
from tests.support.acp import MAGENT
from tests.support.driven_emacs import lisp
from tests.support.sshd import Sshd

_SECONDS = 300


class Timing(NamedTuple):
    shown: str
    ms: float
    pause: float | None = None  # the longest for which Emacs could not have taken a key
    busy: float | None = None  # the most CPU time that Emacs used in one pause


class Interface(NamedTuple):
    drive: Callable[[Stage], Timing]
    offers: Callable[[Work], object]


def by_m_x(stage):
    names = " ".join({name for reply in stage.work.replies for name, _ in reply.calls})
    return in_emacs(stage, stage.work.command or f"(magent-bench-action '({names}))")


def in_terminal(stage):
    work, session = stage.work, ("--session", stage.session) if stage.session else ()

    consent = ("--yes",) if work.may_ask else ()

    def magent(*arguments, input=""):
        options = {"cwd": stage.project, "input": input, "text": True, "timeout": _SECONDS}
        return subprocess.run([MAGENT, *arguments], capture_output=True, check=True, **options)

    for prompt in work.earlier_prompts:
        magent("run", "--yes", *session, prompt)
        session = ("--continue",)
    argv = [stage.session if word == "ID" else word for word in work.argv or ()]
    began = time.perf_counter()
    ended = magent(*argv or ("run", *consent, *session, "-"), input=work.prompt)
    return Timing(ended.stdout, _since(began))


def from_python(stage):
    async def work():
        options = {"resume": stage.session} | ({"approve": allow_all} if stage.work.may_ask else {})
        async with open_magent() as magent:
            async with magent.session(stage.project) as session:
                await session.ask(GREETING)
            began = time.perf_counter()
            async with magent.session(stage.project, **options) as session:
                for prompt in stage.work.earlier_prompts:
                    await session.ask(prompt)
                    began = time.perf_counter()
                if not stage.work.meanwhile:
                    return Timing(await session.ask(stage.work.prompt), _since(began))
                running = session.submit(stage.work.meanwhile)
                await trio.sleep(0.2)
                began = time.perf_counter()
                assert await session.steer(stage.work.prompt)
                return Timing(await running.text(), _since(began))

    return trio.run(work)


def in_emacs(stage, command=None):
    work = stage.work
    settings = tomllib.loads((stage.home / "config.toml").read_text())
    job = {
        "prompt": work.prompt,
        "command": command,
        "shows": work.shows,
        "earlier": work.earlier_prompts or [GREETING],
        "meanwhile": work.meanwhile,
        "session": stage.session,
        "opens": work.is_cold or (work.prompt == PROMPT and bool(stage.session)),
        "may_ask": work.may_ask,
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
        (file := stage.home / "job.json").write_text(json.dumps(job))
        form, driver = (
            f"(magent-bench-run {lisp(file)})",
            Path(__file__).with_name("magent-bench.el"),
        )
        return Timing(*on_a_screen(driver, form, stage.home, stage.project, **environment))


def _since(began):
    return (time.perf_counter() - began) * 1000


INTERFACES = {
    "agent-shell": Interface(in_emacs, lambda work: work.prompt and not work.meanwhile),
    "M-x": Interface(
        by_m_x,
        lambda w: w.command or (w.prompt.startswith(PROMPT) and not (w.stored_turns or w.is_cold)),
    ),
    "Terminal": Interface(
        in_terminal, lambda w: (w.argv or w.prompt) and not (w.needs_emacs or w.meanwhile)
    ),
    "Python": Interface(from_python, lambda work: work.prompt and not work.needs_emacs),
}
