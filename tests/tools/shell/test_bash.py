import os
import signal

import pytest

from tests.support.model import call
from tests.support.waiting import is_dead, pid_in, until

STUBBORN = "echo begun; sh -c 'trap \"\" TERM; echo $$ >pid; sleep 600' & wait"


async def test_standard_input_is_the_null_device(chat):
    result = await chat.use("bash", command="cat; read x; test /dev/stdin -ef /dev/null")
    assert result.error is None


async def test_a_background_process_is_stopped_and_not_waited_for(chat, project):
    result = await chat.use("bash", command="sleep 600 & echo $! >pid; echo ok")
    assert result.text.startswith("ok\n") and "were stopped" in result.text
    pid = await pid_in(project / "pid")
    await until(lambda: is_dead(pid))


async def test_a_process_in_its_own_session_survives_and_is_not_waited_for(chat, project):
    command = "setsid sh -c 'echo $$ >pid; exec sleep 600' & until [ -s pid ]; do :; done; echo ok"
    assert (await chat.use("bash", command=command)).text == "ok\n"
    pid = await pid_in(project / "pid")
    assert not is_dead(pid)
    os.kill(pid, signal.SIGKILL)


async def test_a_timeout_kills_a_group_that_ignores_term(chat, project, configure):
    configure("bash_timeout = 2")
    result = await chat.use("bash", command=STUBBORN)
    assert result.error == "timeout" and "begun" in result.text
    pid = await pid_in(project / "pid")
    await until(lambda: is_dead(pid))


@pytest.mark.parametrize("end", ["cancel", "terminate", "kill"])
async def test_no_command_outlives_a_cancel_or_the_daemon(client, daemon, model, project, end):
    model.will(call("bash", command=STUBBORN))
    session = await client.new_session(project)
    await client.begin_prompt(session, "Run it.")
    pid = await pid_in(project / "pid")
    if end == "cancel":
        await client.cancel(session)
    else:
        getattr(daemon.process, end)()
    await until(lambda: is_dead(pid))


async def test_editors_and_terminal_prompts_fail_at_once(chat):
    chat.runtime.environment |= {"EDITOR": "sleep 600 ||", "GIT_PAGER": "sleep 600"}
    commit = "git -c user.name=t -c user.email=t@example.org commit --allow-empty"
    assert "editor" in (await chat.use("bash", command=commit)).text
    assert (await chat.use("bash", command="read password </dev/tty")).error


async def test_binary_output_becomes_harmless_text(chat):
    command = r"printf 'a\0\377\033[31mb\342\202'; sleep 0.1; printf '\254\033'"
    assert (await chat.use("bash", command=command)).text == "a\\x00\ufffdb€\\x1b"


async def test_commands_get_the_users_environment_without_keys(chat):
    chat.runtime.environment["FROM_THE_USER"] = "yes"
    text = (await chat.use("bash", command="env | grep -e FROM_THE -e secret-test")).text
    assert text == "FROM_THE_USER=yes\n"


async def test_a_command_can_set_its_own_timeout(chat):
    result = await chat.use("bash", command="sleep 600", timeout=0.05)
    assert result.error == "timeout" and "0.05 s" in result.text


async def test_only_the_lines_of_a_test_runs_progress_that_tell_something_are_kept(chat):
    lines = r".... [  9%%]\n.F.. [ 50%%]\n..s. [ 75%%]\n.... [100%%]\n"
    result = await chat.use("bash", command=f"printf '{lines}'")
    assert result.text == ".F.. [ 50%]\n.... [100%]\n"


async def test_a_projects_own_tests_of_colour_are_not_told_to_go_without(chat):
    chat.runtime.environment.pop("NO_COLOR", None)
    assert (await chat.use("bash", command="echo ${NO_COLOR-unset}")).text == "unset\n"
