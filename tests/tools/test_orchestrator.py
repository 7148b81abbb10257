import pytest

from tests.support.model import call


@pytest.mark.parametrize(
    ("tool", "arguments", "cure"),
    [
        ("read_buffer", {}, "read_file"),
        ("read_file", {"path": "a"}, "source"),
        ("read_file", {"path": ["a"], "source": "disk"}, "Expected `str`"),
        ("read_file", {"path": "missing", "source": "disk"}, "No such file"),
        ("grep", {"pattern": "("}, "unclosed group"),
    ],
)
async def test_bad_input_is_a_failed_result_that_names_the_cause(chat, tool, arguments, cure):
    result = await chat.use(tool, **arguments)
    assert result.error and cure in result.text


async def test_a_rejected_call_does_not_run_and_the_model_is_told(chat, model, project):
    chat.answer = "reject"
    model.will(call("bash", command="touch ran"))
    await chat.ask()
    assert "rejected" in model.results()[0]
    assert not (project / "ran").exists()


async def test_always_covers_only_what_was_shown(chat):
    chat.answer = "always"
    for command in ("echo one", "echo one", "touch two"):
        await chat.use("bash", command=command)
    assert [approval.use.title for approval in chat.approvals] == ["echo one", "touch two"]


async def test_secrets_are_withheld_from_read_and_grep(chat, project):
    (project / ".env").write_text("TOKEN=hunter2")
    assert (await chat.use("read_file", path=".env", source="disk")).error == "denied"
    assert "hunter2" not in (await chat.use("grep", pattern="TOKEN")).text
