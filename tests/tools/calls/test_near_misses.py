import json

import pytest

from magent.content.tools import ToolCall, ToolSpec
from magent.tools.calls.near_misses import mended
from magent.tools.kit.tool import RawTool
from magent.workspace.revisions import revision_of
from tests.support.model import Reply

EDIT = {"old_text": "alpha", "new_text": "beta"}


@pytest.fixture
def file(project):
    (project / "a.txt").write_text("alpha\n")
    return project / "a.txt"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_file", {"path": "a.txt", "source": "disk", "start_line": None}),
        ("read_file", {"filePath": "a.txt", "source": "disk", "offset": 0, "limit": 5}),
        ("grep", {"query": "alp", "path": None, "include": "*.txt", "explanation": "Looking"}),
        ("bash", {"command": "cat a.txt", "timeout": None, "background": None, "workdir": None}),
        ("bash", {"cmd": "cat a.txt", "description": "Show it", "timeout_ms": 120000}),
    ],
)
async def test_a_call_whose_meaning_is_plain_runs(chat, file, tool, arguments):
    result = await chat.use(tool, **arguments)
    assert not result.error and "alpha" in result.text


@pytest.mark.parametrize(
    "change",
    [
        {"edits": json.dumps([EDIT])},
        {"edits": [json.dumps(EDIT)]},
        {"edits": EDIT},
        {"edits": [{"oldString": "alpha", "newString": "beta"}]},
        {"old_string": "alpha", "new_string": "beta"},
    ],
)
async def test_an_edit_runs_in_any_plain_form(chat, file, change):
    revision = revision_of(file.read_bytes())
    await chat.use("edit_file", file_path="a.txt", expected_revision=revision, **change)
    assert file.read_text() == "beta\n"


async def test_arguments_inside_a_string_run_and_return_as_written(chat, model, file):
    written = json.dumps(json.dumps({"pattern": "*.txt"}))
    model.will(Reply(calls=[("glob", written), ("glob", {"query": "*.txt"})]))
    await chat.ask()
    assert all("a.txt" in result for result in model.results())
    assert "query" in str(model.messages("assistant"))


async def test_json_in_a_text_stays_text(chat, project):
    await chat.use("write_file", path="a.json", content='{"a":  null}', expected_revision="absent")
    assert (project / "a.json").read_text() == '{"a":  null}'


@pytest.mark.parametrize(
    ("tool", "arguments", "cure"),
    [
        ("Bash", {"command": "touch made"}, "Call bash instead"),
        ("apply_patch", {}, "Call edit_file instead"),
        ("read_files", {}, "Call read_file instead"),
        ("bash", {"command": "touch made", "workdir": "sub"}, "cd FOLDER &&"),
        ("bash", {"command": "touch made", "timeout": 120000}, "33 hours. If you meant"),
        ("bash", {"command": "touch made", "env": {"A": "b"}}, "unknown field `env`"),
        ("bash", {"command": "true", "cmd": "touch made"}, "unknown field `cmd`"),
        ("read_file", {"file_path": "a.txt"}, "`source`"),
        ("read_file", {"path": "a.txt", "source": None}, "source"),
        ("write_file", {"file_path": "made", "content": ""}, "`expected_revision`"),
    ],
)
async def test_any_other_call_is_told_the_cure(chat, project, tool, arguments, cure):
    result = await chat.use(tool, **arguments)
    assert result.error and cure in result.text and not (project / "made").exists()


async def test_rules_and_hooks_see_the_mended_call(chat, configure, file, tmp_path):
    configure('permissions.read = { "a.txt" = "deny" }')
    configure(f"hooks.before_tool = [{{ command = 'echo $MAGENT_ARGUMENTS > {tmp_path}/seen' }}]")
    assert (await chat.use("read_file", file_path="a.txt", source="disk")).error == "denied"
    await chat.use("bash", cmd="echo hi")
    assert json.loads((tmp_path / "seen").read_text()) == {"command": "echo hi"}


def test_an_mcp_tool_keeps_its_names_and_the_nulls_that_it_takes():
    properties = {
        "path": {"type": "string"},
        "labels": {"type": "array"},
        "limit": {"type": "integer"},
        "owner": {"type": ["string", "null"]},
    }
    tool = RawTool(ToolSpec("t", "", {"type": "object", "properties": properties}), "t", None)
    kept = {"file_path": "a", "description": "b", "owner": None}
    call = ToolCall("1", "t", json.dumps(kept | {"labels": '["x"]', "limit": None}))
    assert json.loads(mended(call, {"t": tool}).arguments) == kept | {"labels": ["x"]}
