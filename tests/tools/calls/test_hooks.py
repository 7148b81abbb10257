import hashlib

from tests.support.model import call


def hook(point, command, more=""):
    return f"[[hooks.{point}]]\ncommand = '''{command}'''\n{more}"


async def write(chat, path, content="x"):
    return await chat.use("write_file", path=path, content=content, expected_revision="absent")


async def test_a_hook_vetoes_a_call_before_anyone_is_asked(chat, configure, project):
    configure(hook("before_tool", 'echo "No $MAGENT_TOOL: $MAGENT_COMMAND"; exit 1'))
    result = await chat.use("bash", command="touch $(echo ran)")
    assert result.error == "vetoed" and "No bash: touch $(echo ran)" in result.text
    assert not chat.approvals and not (project / "ran").exists()


async def test_a_hook_cannot_allow(chat, configure):
    configure(hook("before_tool", "echo allow"))
    chat.answer = "reject"
    assert (await chat.use("bash", command="touch a")).error == "rejected"


async def test_a_hook_that_hangs_is_a_veto(chat, configure):
    configure(hook("before_tool", "sleep 600", "timeout = 0.05"))
    assert "stopped after" in (await chat.use("glob", pattern="*")).text


async def test_a_hook_runs_only_for_its_tools_and_files(chat, configure):
    configure(hook("before_tool", "false", 'tools = ["write"]\nfiles = ["*.lock"]'))
    assert (await write(chat, "a.lock")).error == "vetoed"
    assert not (await write(chat, "a.txt")).error
    assert (await chat.use("read_file", path="a.lock", source="disk")).error == "not_found"


async def test_a_hook_runs_even_for_a_very_large_call(chat, configure):
    configure(hook("before_tool", 'test -n "$MAGENT_FILE"'))
    assert not (await write(chat, "big", "x" * 300_000)).error


async def test_after_an_edit_the_model_gets_the_failure_and_the_new_revision(chat, configure):
    configure(hook("after_edit", 'printf tidy > "$MAGENT_FILE"; echo one warning; exit 3'))
    result = await write(chat, "a b.txt")
    assert not result.error and "one warning" in result.text
    assert f"revision={hashlib.sha256(b'tidy').hexdigest()[:8]}" in result.text


async def test_an_end_of_turn_failure_goes_back_to_the_model(chat, configure, model):
    configure(hook("end_of_turn", "ls fixed"))
    model.will("Finished.", call("bash", command="touch fixed"), "Now it is.")
    assert (await chat.ask()).text == "Now it is."
    assert "`ls fixed` exited with status" in model.messages("user")[-1]["content"]


async def test_end_of_turn_failures_go_back_a_bounded_number_of_times(chat, configure, model):
    configure("hooks.max_retries = 2\n" + hook("end_of_turn", "false"))
    assert (await chat.ask()).status == "completed"
    assert len(model.requests) == 3
    assert "still failing" in chat.notices[-1]


async def test_an_end_of_turn_hook_can_wait_for_a_turn_that_used_a_tool(chat, configure, project):
    configure(hook("end_of_turn", "touch checked", 'tools = ["write_file"]'))
    await chat.ask()
    assert not (project / "checked").exists()
    await write(chat, "a")
    assert (project / "checked").exists()
