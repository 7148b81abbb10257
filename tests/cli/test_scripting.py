"""`magent run --events` and `--schema`."""

import json
import subprocess

import pytest

from tests.support.acp import MAGENT
from tests.support.cli import magent
from tests.support.model import Reply, call

COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}


@pytest.fixture
def run(home, project):
    def run(*options, schema=COUNT):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        (project / "schema.json").write_text(f"\ufeff{text}\r\n")
        return magent("run", "--schema", "schema.json", *options, "Count", cwd=project)

    return run


def test_events_are_lines_of_json_that_end_with_the_result(home, model, project):
    model.will(call("bash", command="echo hi"), Reply(["Said \x1b", "\u2028hi."]))
    ended = magent("run", "--events", "--yes", "Greet", cwd=project)
    first, *events, last = map(json.loads, ended.stdout.splitlines())
    assert first == {"type": "session", "session": last["session"]}
    assert [e["status"] for e in events if e["type"] == "tool"][-2:] == ["in-progress", "completed"]
    assert "".join(e["text"] for e in events if e["type"] == "text") == last["text"]
    assert (last["type"], last["text"], ended.returncode) == ("result", "Said \x1b\u2028hi.", 0)


def test_events_come_while_the_turn_runs_and_it_ends_when_nobody_reads(home, model, project):
    wait = call("bash", command="until [ -e go ]; do sleep 0.02; done")
    model.will(wait, Reply("More", hang=True))
    command = [MAGENT, "run", "--events", "--yes", "Go"]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE) as process:
        try:
            assert any(json.loads(line).get("status") == "in-progress" for line in process.stdout)
            process.stdout.close()
            (project / "go").touch()
            assert process.wait(30) == 141
        finally:
            process.kill()


def test_a_misfit_is_sent_back_and_only_the_value_is_printed(run, model):
    model.will('{"count": "two"}', 'So:\n```json\n{"count": 2}\n```')
    ended = run()
    assert (ended.stdout, ended.returncode) == ('{"count": 2}\n', 0)
    assert "'two' is not of type 'integer' - at `$.count`" in json.dumps(model.messages("user"))


def test_three_misfits_fail(run, model):
    ended = run("--json")
    result = json.loads(ended.stdout)
    assert (result["error"]["code"], result["value"]) == ("invalid_answer", None)
    assert (len(model.requests), ended.returncode) == (3, 1)


def test_a_failed_turn_is_not_taken_for_a_misfit(run, model):
    model.will(Reply(status=401, raw=b"{}"))
    assert json.loads(run("--json").stdout)["error"]["code"] != "invalid_answer"
    assert len(model.requests) == 1


@pytest.mark.parametrize("schema", ["{", "[]", {"type": "whole"}, {"$schema": []}])
def test_a_bad_schema_is_refused_before_any_request(run, model, schema):
    ended = run(schema=schema)
    assert (ended.returncode, model.requests) == (2, [])
    assert "schema.json" in ended.stderr


def test_a_reference_to_another_document_is_not_followed(run, model, project):
    (project / "other.json").write_text("{}")
    model.will("1")
    ended = run(schema={"$ref": (project / "other.json").as_uri()})
    assert ended.returncode == 2
    assert "which is not in it" in ended.stderr
