import os
import re
import tracemalloc

import pytest

from magent.config.paths import find_paths
from magent.content.credentials import Masker
from magent.content.events import ToolOutput
from magent.content.tools import ToolResult
from magent.tools.kit import spill
from magent.tools.kit.jobs import RunningJob
from magent.tools.kit.output import LiveOutput, capped
from magent.tools.shell.tools import MAX_OUTPUT
from tests.support.chat import Chat
from tests.support.credentials import BODY, KEY, TOKEN


def id_in(text):
    return re.search(r"result_id=(\w+)", text)[1]


def spilled(home):
    return list(home.glob("sessions/*/spill/*"))


async def test_a_long_line_can_be_read_back_whole_in_pages(chat):
    result = await chat.use("bash", command="printf 'é%s' $(seq 9000)")
    assert len(result.text) <= MAX_OUTPUT + 200
    id, whole, header = id_in(result.text), "", "has_more=true"
    while "has_more=true" in header:
        page = await chat.use("read_tool_output", result_id=id, start_character=len(whole) + 1)
        header, _, text = page.text.partition("\n")
        whole += text
    assert whole == "".join(f"é{number}" for number in range(1, 9001))


async def test_a_spill_is_private_to_its_session(chat, home, project):
    id = id_in((await chat.use("bash", command="seq 9000")).text)
    assert spilled(home)[0].stat().st_mode & 0o777 == 0o600
    other = Chat(chat.runtime, chat.model, project)
    for guess in (id, f"../../{chat.session.id}/spill/{id}", str(home / "config.toml"), "\0"):
        assert (await other.use("read_tool_output", result_id=guess)).error == "not_found"


async def test_a_spill_expires(chat, home):
    id = id_in((await chat.use("bash", command="seq 9000")).text)
    os.utime(spilled(home)[0], (0, 0))
    assert "expired" in (await chat.use("read_tool_output", result_id=id)).text
    spill.remove_expired(find_paths(home))
    assert not spilled(home)


def test_the_oldest_spills_make_room_within_the_quota(home):
    for _ in range(6):
        newest = spill.Spill(find_paths(home), "one")
        newest.write("x" * (spill.MAX_BYTES - 1))
    assert sum(file.stat().st_size for file in spilled(home)) <= spill.QUOTA
    assert id_in(newest.pointer) in [file.name for file in spilled(home)]


@pytest.mark.parametrize(("error", "keeps_end"), [(None, False), ("exit_status", True)])
def test_a_success_keeps_its_start_and_a_failure_both_ends(home, error, keeps_end):
    result = ToolResult(f"start{'.' * 50_000}finish", error)
    text = capped(result, spill.Spill(find_paths(home), "one")).text
    assert text.startswith("start") and ("finish" in text) == keeps_end
    assert spilled(home)[0].read_text() == result.text


def test_a_spill_that_cannot_be_written_costs_only_the_overflow(home):
    (home / "sessions").write_text("in the way")
    text = capped(ToolResult("x" * 50_000), spill.Spill(find_paths(home), "one")).text
    assert text.startswith("x" * 10_000) and "could not be stored" in text


async def test_a_flood_is_capped_in_the_result_the_spill_and_the_updates(chat, home):
    result = await chat.use("bash", command="echo first; yes | head -c 200000000; echo last")
    assert result.text.startswith("first") and result.text.endswith("last\n")
    assert "199,980,011 characters left out" in result.text
    assert [file.stat().st_size for file in spilled(home)] == [spill.MAX_BYTES]
    assert sum(len(event.text) for event in chat.events if isinstance(event, ToolOutput)) < 100_000


async def test_the_timeout_still_fires_during_a_flood(chat, configure):
    configure("bash_timeout = 0.5")
    result = await chat.use("bash", command="yes")
    assert result.error == "timeout" and len(result.text) <= MAX_OUTPUT + 200


def test_memory_does_not_grow_with_the_output(home):
    output = LiveOutput(Masker(), spill.Spill(find_paths(home), "one"), lambda text: None)
    tracemalloc.start()
    for _ in range(1000):
        output.write(b"y\n" * 2**15)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20


@pytest.mark.parametrize("size", [1, 3, 10_000])
def test_a_redrawn_line_is_its_last_frame_however_it_arrives(size):
    data = b"a\r\n" + b"".join(b"\r\x1b[K%d of 500" % n for n in range(501)) + b"\r\nb\rc\r"
    output = LiveOutput(Masker())
    for start in range(0, len(data), size):
        output.write(data[start : start + size])
    assert output.text() == "a\n500 of 500\nc"


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_a_coloured_credential_is_masked_live_and_in_the_spill(home, size):
    shown = []
    output = LiveOutput(Masker(), spill.Spill(find_paths(home), "one"), shown.append)
    output.write(b"line\n" * 3000)
    data = f"t=\x1b[01;31m\x1b[K{TOKEN[:4]}\x1b[m\x1b[K{TOKEN[4:]}\n".encode()
    for start in range(0, len(data), size):
        output.write(data[start : start + size])
    for text in ("".join(shown), spilled(home)[0].read_text(), output.text()):
        assert "t=<masked:token:" in text and TOKEN[4:] not in text


@pytest.mark.parametrize("secret", [f"{TOKEN}\n", KEY], ids=["token", "key"])
@pytest.mark.parametrize("redrawn", [b"", b"50%\r" * 100_000], ids=["plain", "redrawn"])
def test_the_end_of_a_flood_is_masked_wherever_the_middle_was_cut(home, secret, redrawn):
    for shift in range(0, len(secret), len(secret) // 7):
        (full := spill.Spill(find_paths(home), "one")).is_full = True
        output = LiveOutput(Masker(), full)
        data = secret.encode() * (400_000 // len(secret)) + redrawn[: 2**18 - 100] + b"." * shift
        for start in range(0, len(data), 2**16):
            output.write(data[start : start + 2**16])
        output.write(f"\n{secret}last".encode())
        text = output.text()
        assert "<masked:" in text and text.endswith("last")
        assert not any(part[-6:] in text for part in (TOKEN, *BODY))


def test_polling_a_job_releases_no_part_of_a_credential():
    run = RunningJob(lambda: LiveOutput(Masker()))
    run.write(f"up\n{TOKEN[:30]}".encode())
    assert run.unread() == run.read() == "up\n"
    run.write(TOKEN[30:].encode())
    run.ended.set()
    assert run.read().startswith("<masked:token:")
