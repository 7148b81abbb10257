import os
import subprocess
import sys
import time

import psutil
import pytest
import trio

from magent.workspace.processes.local import run_process
from tests.support.waiting import is_dead, pid_in, until


@pytest.fixture(autouse=True, params=["pidfd", "thread"])
def way_of_waiting(request, monkeypatch):
    if request.param == "thread":
        monkeypatch.delattr(os, "pidfd_open", raising=False)


async def test_input_and_both_outputs_flow_at_once(tmp_path):
    data, out, err = os.urandom(2**20), bytearray(), bytearray()
    argv = ["sh", "-c", "cat; echo oops >&2; exit 4"]
    ended = await run_process(argv, str(tmp_path), os.environ, out.extend, err.extend, data)
    assert (ended.status, out, err) == (4, data, b"oops\n")


async def test_unread_input_is_no_error(tmp_path):
    ended = await run_process(["true"], str(tmp_path), os.environ, print, stdin=bytes(2**20))
    assert ended.status == 0


async def test_cancelling_leaves_no_process_and_no_descriptor(tmp_path):
    await run_process(["true"], str(tmp_path), os.environ, print)
    before = psutil.Process().num_fds()
    argv = ["sh", "-c", "echo $$ >pid; exec sleep 600"]
    async with trio.open_nursery() as nursery:
        nursery.start_soon(run_process, argv, str(tmp_path), os.environ, print, print, bytes(2**20))
        pid = await pid_in(tmp_path / "pid")
        nursery.cancel_scope.cancel()
    assert is_dead(pid) and psutil.Process().num_fds() <= before


KILLED_AS_IT_STARTS = """
import os, pathlib, time, trio
from magent.workspace.processes import local as process

def die(group):
    while not pathlib.Path("pid").exists():
        time.sleep(0.01)
    os.kill(os.getpid(), 9)

process.watched = die
argv = ["sh", "-c", "exec >/dev/null; env -i sleep 60 & echo $! >new; mv new pid; wait"]
trio.run(process.run_process, argv, ".", os.environ, print)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it is found through /proc")
async def test_a_command_dies_with_a_magent_that_had_no_time_to_name_it(tmp_path):
    ended = await trio.run_process(
        [sys.executable, "-c", KILLED_AS_IT_STARTS], cwd=tmp_path, check=False
    )
    assert ended.returncode == -9
    pid = await pid_in(tmp_path / "pid")
    await until(lambda: is_dead(pid))


async def test_output_is_whole_however_busy_the_event_loop_is(tmp_path, monkeypatch):
    class EndsAtOnce(subprocess.Popen):
        """As on a busy machine, where a short command can end before we run again."""

        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.wait()

    monkeypatch.setattr(subprocess, "Popen", EndsAtOnce)

    async def hog():
        while True:
            time.sleep(0.06)
            await trio.lowlevel.checkpoint()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(hog)
        for _ in range(8):
            output = bytearray()
            await run_process(["echo", "all of it"], str(tmp_path), os.environ, output.extend)
            assert output == b"all of it\n"
        nursery.cancel_scope.cancel()
