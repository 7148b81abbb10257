import json

import pytest

from magent.tools.shell import tools as shell
from tests.support.family import cast, report
from tests.support.model import Reply, call
from tests.support.waiting import is_dead, pid_in, until

SERVER = "echo $$ >pid; exec sleep 600"


async def waited(chat, **arguments):
    result = json.loads((await chat.use("wait_agent", **arguments)).text)
    return result["status"], *result["jobs"]


async def test_a_background_command_is_started_read_and_stopped(chat, project):
    command = (
        r"printf 'rea'; sleep 0.05; printf '\033[1mdy\n'; until [ -e go ]; do sleep 0.01; done;"
        f"echo more; {SERVER}"
    )
    assert "job-1" in (await chat.use("bash", command=command, background=True)).text
    status, job = await waited(chat, until="ready")
    assert (status, job["status"], job["output"]) == ("matched", "running", "ready\n")
    status, job = await waited(chat, timeout=0)
    assert (status, job["output"]) == ("timeout", "")
    (project / "go").touch()
    pid = await pid_in(project / "pid")
    assert json.loads((await chat.use("close_agent", job_id="job-1")).text)["output"] == "more\n"
    assert is_dead(pid)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [({"command": "exit 3"}, "[exit status 3]"), ({"command": SERVER, "timeout": 0.05}, "0.05 s")],
)
async def test_a_failed_command_is_a_failed_job(chat, arguments, error):
    await chat.use("bash", background=True, **arguments)
    status, job = await waited(chat)
    assert (status, job["status"]) == ("completed", "failed") and error in job["error"]


async def test_unread_output_keeps_both_ends(chat):
    await chat.use("bash", command="echo first; seq 300000; echo last", background=True)
    _, job = await waited(chat)
    assert job["output"].startswith("first\n") and "last\n" in job["output"]


async def test_it_ends_with_the_turn_that_started_it_only_if_that_is_aborted(chat, model, project):
    await chat.use("bash", command=SERVER, background=True)
    yesterdays = await pid_in(project / "pid")
    model.will(
        call("bash", command=SERVER.replace("pid", "new"), background=True), Reply(hang=True)
    )
    chat.submit("Start another.")
    todays = await pid_in(project / "new")
    chat.session.abort()
    await until(lambda: is_dead(todays))
    assert not is_dead(yesterdays)
    await chat.session.close()
    assert is_dead(yesterdays)


async def test_waiting_for_children_does_not_wait_for_a_server(chat, model):
    server = call("bash", command=SERVER, background=True)
    child = call("spawn_agent", agent="explore", prompt="Look.")
    cast(model, root=[server, child, call("wait_agent")])
    await chat.ask("root")
    assert report(model)["status"] == "completed"
    assert [job["task_name"] for job in report(model)["jobs"]] == ["explore-2"]


async def test_their_number_is_limited(chat, monkeypatch):
    monkeypatch.setattr(shell, "MAX_BACKGROUND", 1)
    await chat.use("bash", command=SERVER, background=True)
    assert (await chat.use("bash", command=SERVER, background=True)).error == "busy"


async def test_a_turn_that_could_not_read_one_cannot_start_one(chat, model):
    model.will(call("bash", command=SERVER, background=True))
    await chat.ask(tools=("bash",))
    assert "foreground" in model.results()[0]


async def test_a_wrong_job_names_the_right_ones(chat):
    await chat.use("bash", command=SERVER, background=True)
    assert "Open jobs: job-1" in (await chat.use("wait_agent", job_id="7")).text
    assert "a command" in (await chat.use("send_agent_message", job_id="job-1", message="x")).text
    assert "no worktree" in (await chat.use("close_agent", job_id="job-1", apply=True)).text
