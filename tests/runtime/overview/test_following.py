"""The list of sessions, as a client that watches it is told."""

import json
import subprocess

import pytest

from tests.support.acp import MAGENT, AcpError
from tests.support.board import watch
from tests.support.cli import magent
from tests.support.family import cast, spawn
from tests.support.model import Reply, call
from tests.support.waiting import until


async def test_a_row_follows_its_turn_from_question_to_answer(client, model, project):
    board, client.choice = await watch(client), None
    line = "until [ -e go ]; do sleep 0.02; done"
    model.will(call("bash", command=line), "Gone.")
    id = await client.new_session(project)
    turn = await client.begin_prompt(id, "Wait for it")
    row = await board.until(id, state="waiting", activity=line)
    assert (row["title"], row["project"]) == ("Wait for it", str(project))
    await client.answer(client.asked[0], "allow_once")
    await board.until(id, state="working", activity=line, model="test/scripted")
    (project / "go").touch()
    await turn
    await board.until(id, state="idle")  # its client is no Emacs, so it was shown the answer


async def test_a_waiting_child_shows_its_question_under_its_session(client, model, project):
    board, client.choice = await watch(client), None
    cast(model, root=[spawn("a"), "Started."], a=[call("bash", command="touch x")])
    await client.prompt(id := await client.new_session(project), "root")
    (child,) = (await board.until(id, state="waiting", activity="a: touch x"))["below"]
    assert (child["job"], child["state"], child["activity"]) == ("job-1", "waiting", "touch x")
    await client.call("_magent/jobs/cancel", owner=id, id="job-1")
    assert (await board.until(id, state="idle"))["below"][0]["state"] == "cancelled"


async def test_a_server_that_runs_on_does_not_keep_its_session_working(client, model, project):
    board = await watch(client)
    model.will(call("bash", command="sleep 600", background=True), "It is up.")
    await client.prompt(id := await client.new_session(project), "Serve")
    (command,) = (await board.until(id, state="idle"))["below"]
    assert (command["kind"], command["state"]) == ("command", "running")
    await client.call("_magent/jobs/cancel", owner=id, id="job-1")
    await until(lambda: board.rows[id]["below"][0]["state"] == "cancelled")


@pytest.mark.parametrize("reply", [Reply("Here it is."), Reply(status=401, raw=b"{}")])
async def test_an_answer_that_nobody_saw_stays_unread_across_a_restart(
    daemon, model, project, reply
):
    async with daemon.connect() as client:
        board, id = await watch(client), await client.new_session(project)
        await client.prompt(id, "Hello")
        await client.call("session/close", sessionId=id)
        model.will(Reply(hang=True))
        assert (await client.call("_magent/board/tell", sessionId=id, text="More")) == {
            "outcome": "started"
        }
        await board.until(id, state="working")
        await until(lambda: len(model.requests) == 2)
        await client.call("_magent/board/interrupt", sessionId=id)
        await board.until(id, state="idle")
        model.will(reply)
        await client.call("_magent/board/tell", sessionId=id, text="Again")
        await board.until(id, state="unread")
    daemon.kill()
    has_failed = reply.status != 200
    assert ("failed" if has_failed else "unread") in magent("sessions", cwd=project).stdout
    async with daemon.connect() as client:
        board = await watch(client)
        assert board.rows[id].get("failed", False) == has_failed
        await client.call("_magent/board/read", sessionId=id)
        await board.until(id, state="idle")
        assert (await watch(client)).rows == {}


async def test_only_the_latest_idle_sessions_are_sent_and_a_deleted_one_goes(client, project):
    ids = [await client.new_session(project) for _ in range(4)]
    for id in ids[:3]:
        await client.prompt(id, "Hello")
        await client.call("session/close", sessionId=id)
    board = await watch(client, recent=2)
    assert (set(board.rows), board.updates[0]["has_more"]) == (set(ids[1:3]), True)
    await client.call("_magent/board/rename", sessionId=ids[0], text="An\nold \x1b one")
    await board.until(ids[0], title="An old \\x1b one")
    with pytest.raises(AcpError):
        await client.call("_magent/board/rename", sessionId=ids[0], text=" ")
    await client.call("session/delete", sessionId=ids[2])
    await until(lambda: ids[2] not in board.rows)


async def test_the_command_line_shows_the_daemons_states(client, model, project):
    client.choice = None
    model.will(call("bash", command="touch x"))
    await client.begin_prompt(await client.new_session(project), "Touch it")
    await until(lambda: client.asked)
    assert magent("sessions", cwd=project).stdout.endswith("  waiting  Touch it  [touch x]\n")
    row = json.loads(magent("sessions", "list", "--json", cwd=project).stdout)
    assert (row["state"], row["activity"]) == ("waiting", "touch x")
    assert magent("status", "--quiet").returncode == 0


async def test_another_processs_turn_is_working_until_that_process_dies(home, model, project):
    model.will(Reply(hang=True))
    with subprocess.Popen([MAGENT, "run", "Think"], cwd=project) as run:
        try:
            await until(lambda: model.requests)
            assert "working  Think" in magent("sessions", cwd=project).stdout
        finally:
            run.kill()
    assert "idle     Think" in magent("sessions", cwd=project).stdout
    assert magent("status", "--quiet").returncode == 1


async def test_an_interrupted_turn_does_not_bring_back_the_answer_before_it(daemon, model, project):
    async with daemon.connect() as client:
        board, id = await watch(client), await client.new_session(project)
        await client.prompt(id, "Hello")
        await client.call("session/close", sessionId=id)
        model.will("Here it is.", Reply(hang=True))
        await client.call("_magent/board/tell", sessionId=id, text="More")
        await board.until(id, state="unread")
        await client.call("_magent/board/tell", sessionId=id, text="Again")
        await until(lambda: len(model.requests) == 3)
        await client.call("_magent/board/interrupt", sessionId=id)
        await board.until(id, state="idle")
