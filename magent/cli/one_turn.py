"""What `magent run` does."""

import argparse
import json
import os
import signal
import sys

import trio

from magent.actions.dispatch import Dispatcher
from magent.api.opening import open_session
from magent.cli.terminal import Terminal
from magent.config.errors import MagentError, SettingsError
from magent.config.logs import log_to_file
from magent.config.paths import find_paths
from magent.config.scope import find_scope
from magent.content.blocks import Text
from magent.content.events import Outcome
from magent.content.text import printable, valid_unicode
from magent.definitions.agents.roster import find_agent
from magent.ledger.model import Options
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.requests import TurnRequest
from magent.runtime.runtime import Runtime, open_runtime


async def run_one_turn(prompt: str, arguments: argparse.Namespace) -> int:
    paths = find_paths()
    log_to_file(paths)
    terminal = Terminal(approve_all=arguments.yes)
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
        async with open_runtime(paths) as runtime, trio.open_nursery() as nursery:
            session = await _open_session(runtime, terminal, arguments)

            async def abort_on_signal() -> None:
                async for _ in signals:
                    session.abort()

            ticket = Dispatcher(runtime).dispatch(
                session, TurnRequest((Text(valid_unicode(prompt)),))
            )
            nursery.start_soon(abort_on_signal)
            nursery.start_soon(terminal.status.keep_drawn)
            outcome = await ticket.outcome
            nursery.cancel_scope.cancel()
    terminal.status.erase()
    return _report(session, outcome, arguments.json)


async def _open_session(
    runtime: Runtime, terminal: Terminal, arguments: argparse.Namespace
) -> SessionHandle:
    scope = find_scope(os.getcwd())
    options = Options(agent=arguments.agent, model=arguments.model)
    if arguments.agent:
        find_agent(arguments.agent, scope, runtime.paths)
    session_id = arguments.session
    if arguments.latest:
        if not (latest := runtime.store.headers(scope.directory, limit=1)):
            raise SettingsError(f"There is no session to continue in {scope.directory}.")
        session_id = latest[0].id
    try:
        return await open_session(runtime, terminal, scope.directory, options, session_id)
    except MagentError as error:
        raise SettingsError(str(error)) if error.code == "not_found" else error from None


def _report(session: SessionHandle, outcome: Outcome, as_json: bool) -> int:
    failed = outcome.status == "failed"
    if as_json:
        result = {
            "session": session.id,
            "status": outcome.status,
            "ending": outcome.ending,
            "text": "" if failed else outcome.text,
            "error": {"code": outcome.code, "message": outcome.text} if failed else None,
        }
        print(json.dumps(result))
    elif outcome.status == "completed":
        print(printable(outcome.text.replace("\r\n", "\n").rstrip("\n")))
    if failed:
        print(f"magent: {printable(outcome.text)}", file=sys.stderr)
        return 2 if outcome.code == "settings" else 1
    if outcome.ending == "length":
        print("magent: The answer was cut off at the model's output limit.", file=sys.stderr)
    if outcome.status == "completed":
        return 0
    print("magent: Interrupted. `magent run --continue PROMPT` goes on.", file=sys.stderr)
    return 130
