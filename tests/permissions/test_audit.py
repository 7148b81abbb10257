import json

from magent.config.paths import find_paths
from magent.permissions import audit
from tests.support.cli import magent
from tests.support.model import call
from tests.support.waiting import until


def records(home, **wanted):
    return list(audit.read(find_paths(home), 1, wanted))[::-1]


async def test_an_approved_command_leaves_its_whole_trail(chat, home):
    await chat.use("bash", command="rmdir missing")
    assert [(r.event, r.decision_source or r.status) for r in records(home)] == [
        ("permission-decision", "rule-ask"),
        ("approval-requested", None),
        ("approval-resolved", "user-allow-once"),
        ("tool-call-start", None),
        ("tool-call-end", "error"),
    ]
    assert {(r.session_id, r.agent, r.tool_name) for r in records(home)} == {
        (chat.session.id, "build", "bash")
    }


async def test_the_log_is_private_and_holds_no_content(chat, home):
    await chat.use("bash", command="echo hunter2 $X", reason="hunter2")
    await chat.use("write_file", path="a.txt", content="hunter2", expected_revision="absent")
    await chat.use("grep", pattern="hunter2", path="../hunter2")
    await chat.use("hunter2")
    files = list((home / "audit").iterdir())
    text = "".join(file.read_text() for file in files)
    assert "hunter2" not in text and "$PROJECT/a.txt" in text
    assert [path.stat().st_mode & 0o777 for path in (files[0], home / "audit")] == [0o600, 0o700]


async def test_a_question_that_is_cancelled_is_recorded_as_dropped(chat, model, home):
    chat.answer = None
    model.will(call("bash", command="touch a"))
    ticket = chat.submit("Go.")
    await until(lambda: chat.approvals)
    chat.session.abort()
    await ticket.outcome
    assert records(home)[-1].event == "approval-dropped"


async def test_the_log_can_be_turned_off(chat, configure, home):
    configure("enable_audit_log = false")
    await chat.use("bash", command="touch a")
    assert not records(home)


async def test_a_torn_record_costs_no_other(chat, home):
    await chat.use("read_file", path=".env", source="disk")
    with next((home / "audit").iterdir()).open("ab") as file:
        file.write(b'{"timestamp":"20\xc3')
    await chat.use("read_file", path=".env", source="disk")
    assert len(records(home, decision="deny")) == 2


async def test_the_command_prints_and_filters_records(chat):
    await chat.use("bash", command="touch a")
    await chat.use("read_file", path=".env", source="disk")
    assert magent("audit").stdout.splitlines()[-1].endswith("deny guard-deny $PROJECT/.env")
    only = json.loads(magent("audit", "--json", "--tool", "bash", "--limit", 1).stdout)
    assert (only["event"], only["status"]) == ("tool-call-end", "ok")
    assert magent("audit", "--limit", -1).returncode == 2
