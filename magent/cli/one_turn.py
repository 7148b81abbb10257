"""What `magent run` does."""

import json
import signal
import sys
from pathlib import Path
from typing import Any

import trio
from msgspec import Struct

from magent.actions.dispatch import Dispatcher
from magent.api.answers import Shape, ask_until_it_fits
from magent.api.opening import open_session
from magent.cli.event_lines import EventLines
from magent.cli.terminal import Terminal
from magent.config.errors import MagentError, SettingsError
from magent.config.logs import log_to_file
from magent.config.paths import find_paths
from magent.config.scope import current_folder, find_scope
from magent.content.blocks import Block, Text
from magent.content.events import Outcome
from magent.content.text import printable, valid_unicode
from magent.definitions.agents.roster import find_agent
from magent.ledger.model import Options
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.requests import TurnRequest
from magent.runtime.runtime import Runtime, open_runtime


class RunOptions(Struct, frozen=True):
    """As `magent run` names them."""

    model: str | None = None
    agent: str | None = None
    latest: bool = False  # --continue
    session: str | None = None
    json: bool = False
    events: bool = False
    schema: str | None = None
    yes: bool = False


class _NoAnswer(Exception):
    """The turn failed or was interrupted."""


async def run_one_turn(prompt: str, asked: RunOptions) -> int:
    paths = find_paths()
    log_to_file(paths)
    shape = _read_schema(asked.schema) if asked.schema else None
    terminal = (EventLines if asked.events else Terminal)(approve_all=asked.yes)
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        async with open_runtime(paths) as runtime, trio.open_nursery() as nursery:
            session = await _open_session(runtime, terminal, asked)

            async def abort_on_signal() -> None:
                async for _ in signals:
                    session.abort()

            if isinstance(terminal, EventLines):
                terminal.begin(session)
            nursery.start_soon(abort_on_signal)
            nursery.start_soon(terminal.status.keep_drawn)
            outcome, value = await _ask(Dispatcher(runtime), session, valid_unicode(prompt), shape)
            nursery.cancel_scope.cancel()
    terminal.status.erase()
    _print_result(session, outcome, value, asked)
    return _exit_status(outcome)


def _read_schema(file: str) -> Shape[Any]:
    from magent.api.schemas import read_schema  # noqa: PLC0415

    return read_schema(Path(file))


async def _ask(
    actions: Dispatcher, session: SessionHandle, prompt: str, shape: Shape[Any] | None
) -> tuple[Outcome, Any]:
    """How the last turn ended and, with a `shape`, the value of its answer."""
    outcome = Outcome("interrupted")

    async def answer(text: str, *hints: Block) -> str:
        nonlocal outcome
        outcome = await actions.dispatch(session, TurnRequest((Text(text), *hints))).outcome
        if outcome.status != "completed":
            raise _NoAnswer
        return outcome.text

    try:
        value = await (ask_until_it_fits(prompt, shape, answer) if shape else answer(prompt))
    except _NoAnswer:
        return outcome, None
    except MagentError as error:
        return Outcome.of_failure(error), None
    return outcome, value


async def _open_session(runtime: Runtime, terminal: Terminal, asked: RunOptions) -> SessionHandle:
    scope = find_scope(current_folder())
    options = Options(agent=asked.agent, model=asked.model)
    if asked.agent:
        find_agent(asked.agent, scope, runtime.paths)
    session_id = asked.session
    if asked.latest:
        if not (latest := runtime.store.headers(scope.directory, limit=1)):
            raise SettingsError(f"There is no session to continue in {scope.directory}.")
        session_id = latest[0].id
    try:
        return await open_session(runtime, terminal, current_folder(), options, session_id)
    except MagentError as error:
        raise SettingsError(str(error)) if error.code == "not_found" else error from None


def _print_result(session: SessionHandle, outcome: Outcome, value: Any, asked: RunOptions) -> None:
    failed = outcome.status == "failed"
    if asked.json or asked.events:
        result = {
            **({"type": "result"} if asked.events else {}),
            "session": session.id,
            "status": outcome.status,
            "ending": outcome.ending,
            "text": "" if failed else outcome.text,
            **({"value": value} if asked.schema else {}),
            "error": {"code": outcome.code, "message": outcome.text} if failed else None,
        }
        print(json.dumps(result))
    elif outcome.status == "completed":
        text = outcome.text.replace("\r\n", "\n").rstrip("\n")
        print(json.dumps(value) if asked.schema else printable(text))


def _exit_status(outcome: Outcome) -> int:
    """Also says why, if all did not go well."""
    if outcome.status == "failed":
        print(f"magent: {printable(outcome.text)}", file=sys.stderr)
        return 2 if outcome.code == "settings" else 1
    if outcome.ending == "length":
        print("magent: The answer was cut off at the model's output limit.", file=sys.stderr)
    if outcome.status == "completed":
        return 0
    print("magent: Interrupted. `magent run --continue PROMPT` goes on.", file=sys.stderr)
    return 130
