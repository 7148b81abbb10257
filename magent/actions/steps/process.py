"""The process Step: one argv, on this host."""

import os
import time
from collections.abc import Mapping, Sequence

import trio

from magent.actions.steps import ProcessError, ProcessResult
from magent.config.scope import tramp_prefix
from magent.content.text import plain_output, shorten
from magent.workspace.processes.local import run_process

MAX_OUTPUT = 16 * 2**20
TIMED_OUT = 124


async def run_argv(
    label: str, argv: Sequence[str], directory: str, environment: Mapping[str, str], seconds: float
) -> ProcessResult:
    if isinstance(argv, str) or not argv or not all(isinstance(word, str) for word in argv):
        raise ProcessError(f"{label}: a process Step takes a non-empty list of strings.", "invalid")
    if tramp_prefix(directory):
        raise ProcessError(
            f"{label}: process Steps run only on this host, and {directory} is remote. "
            "Use an agent Step with the bash tool.",
            "remote",
        )
    stdout, stderr = bytearray(), bytearray()
    scope, started, status = trio.move_on_after(seconds), time.monotonic(), TIMED_OUT

    def keep(output: bytearray, piece: bytes) -> None:
        output += piece
        if len(output) > MAX_OUTPUT:
            scope.cancel()

    try:
        with scope:
            ending = await run_process(
                argv,
                os.path.expanduser(directory),
                environment,
                lambda piece: keep(stdout, piece),
                lambda piece: keep(stderr, piece),
            )
            status = ending.status
    except (OSError, ValueError) as error:
        raise ProcessError(f"{label}: cannot start {argv[0]}: {error}.", "process") from error
    if max(len(stdout), len(stderr)) > MAX_OUTPUT:
        raise ProcessError(
            f"{label}: stopped after {MAX_OUTPUT // 2**20} MB of output. Send it to a file.",
            "process",
        )
    texts = stdout.decode(errors="replace"), stderr.decode(errors="replace")
    duration = round((time.monotonic() - started) * 1000)
    return ProcessResult(
        label, tuple(argv), directory, status, *texts, duration, scope.cancelled_caught
    )


def failure(result: ProcessResult, with_output: bool) -> ProcessError:
    what = "timed out" if result.timed_out else f"exited with status {result.exit_status}"
    said = plain_output(shorten(f"{result.stdout}\n{result.stderr}".strip(), 0, 2000)).strip()
    ending = f"\n{said}" if with_output and said else ""
    return ProcessError(f"{result.name} {what}.{ending}", "process", result)
