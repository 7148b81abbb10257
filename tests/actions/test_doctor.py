import json

import pytest

from tests.support.chat import Chat
from tests.support.cli import magent
from tests.support.emacs import ert
from tests.support.model import Reply, call
from tests.support.waiting import until

FILE = "magent-doctor-test"
ANSWER = "* Diagnosis\n** Summary\nFine.\n** Findings\n** Recommended Actions\n** Limitations"


def everything_kept(home, model):
    files = [path for path in home.rglob("*") if path.is_file() and path.name != "config.toml"]
    return b"".join([*model.bodies, *(path.read_bytes() for path in files)])


def sent(model):
    (request,) = model.requests
    assert not request.get("tools")
    return request["messages"][-1]["content"]


def test_the_command_sends_one_request_without_tools(home, model, project):
    (project / "Makefile").touch()
    model.will(ANSWER)
    result = magent("doctor", "--yes", cwd=project)
    assert (result.returncode, result.stdout[: len(ANSWER)]) == (0, ANSWER)
    assert "?? Makefile" in sent(model) and "folder: $PROJECT" in sent(model)
    assert str(project) not in sent(model)


def test_nothing_is_sent_without_consent(home, model, project):
    result = magent("doctor", cwd=project)
    assert "Nothing was sent" in result.stdout and "** core-runtime" in result.stdout
    assert not model.requests


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ('model = "nowhere/x"', "nowhere/x"),
        ("model = [", "config.toml"),
        ("no_such_key = 1", "no_such_key"),
        ("", "No model"),
    ],
)
def test_findings_are_printed_without_a_model(home, project, settings, problem):
    (home / "config.toml").write_text(settings)
    report = magent("doctor", "--yes", cwd=project).stdout
    problems, _, evidence = report.partition("* Problems")[2].partition("* Evidence")
    assert problem in problems and "** project" in evidence


def test_findings_are_printed_when_the_model_fails(home, model, project):
    model.will(Reply(status=401, raw=b'{"error": {"message": "Bad key secret-test-key"}}'))
    report = magent("doctor", "--yes", cwd=project).stdout
    assert "The model failed" in report and "** project" in report
    assert b"secret-test-key" not in everything_kept(home, model) + report.encode()


def test_findings_are_printed_when_the_ledger_cannot_open(home, project):
    (home / "ledger.sqlite").mkdir()
    result = magent("doctor", cwd=project)
    assert result.returncode == 1
    assert "ledger.sqlite" in result.stdout and "** project" in result.stdout


def test_an_answer_of_another_shape_is_quoted_and_redacted(home, model, project):
    model.will("* Run this\nexport API_KEY=hunter2-answer")
    report = magent("doctor", "--yes", cwd=project).stdout
    assert "** Unstructured answer\n: * Run this\n: export API_KEY=<redacted:value>" in report


def test_probes_can_be_named_and_those_that_do_not_fit_are_omitted(home, project):
    assert "magent-logs" in magent("doctor", "nothing", cwd=project).stderr
    (home / "config.toml").write_text("doctor_max_diagnostic_chars = 100")
    report = magent("doctor", "magent-logs", cwd=project).stdout
    assert "** core-runtime\n: Omitted" in report and "** project" not in report
    assert "** magent-logs\n: Nothing has been logged." in report


def test_git_status_runs_nothing_that_the_repository_names(home, project):
    with (project / ".git/config").open("a") as config:
        config.write('[core]\nfsmonitor = "touch ran"\n')
    assert "No commits yet" in magent("doctor", cwd=project).stdout
    assert not (project / "ran").exists()


def test_planted_secrets_reach_no_request_ledger_row_or_log(home, configure, model, project):
    configure('providers.other.headers.x-api-key = "hunter2-header"')
    (project / ".env").write_text("DATABASE=hunter2-env\n")
    (project / "ghp_hunter2000000000000000").touch()
    (project / "a.py").write_text('x = 1\npassword = "hunter2-source"\ny = "hunter2-env"\n')
    planted = b"INFO started\nINFO Authorization: Bearer hunter2-log\nINFO got secret-test-key\n"
    planted += b"INFO sent hunter2-header\n"
    (home / "magent.log").write_bytes(planted)
    model.will(f"{ANSWER}\nUse sk-hunter2000000000000000")
    ert(FILE, "secrets-in-every-source", project, DEPLOY_TOKEN="hunter2-variable")
    for harmless in ("started", "x = 1", "make: done", "magent says", "Unused", "kept", "a.py"):
        assert harmless in sent(model)
    kept = everything_kept(home, model).replace(planted, b"")
    assert b"Fine." in kept
    assert b"hunter2" not in kept and b"secret-test-key" not in kept


def test_the_text_of_a_forbidden_buffer_is_not_collected(home, model, project):
    (project / ".env").write_text("A=b\n")
    ert(FILE, "in-a-forbidden-buffer", project)
    assert "** source-context\n: Failed: This buffer visits no file that may" in sent(model)


def test_probes_that_fail_are_noted_and_the_rest_run(home, model, project):
    ert(FILE, "failing-probes", project)
    sections = dict(part.split("\n", 1) for part in sent(model).split("\n** ")[1:])
    assert list(sections) == sorted(sections)
    assert "Broken" in sections["a-error"]
    assert "no answer in 0.1 s" in sections["b-slow"].lower()  # Emacs or the daemon says so
    assert "nothing in a remote folder" in sections["c-remote"]
    assert "took over" in sections["c-slow-process"]
    assert sections["d-process"] == ": program: sh\n: exit-code: 3\n: output: said"
    assert "buffer: a.txt" in sections["e-origin"]
    assert not {"f-not-here", "source-context"} & set(sections)


@pytest.mark.parametrize("test", ["live-data", "circular-data", "the-overall-deadline"])
def test_unsafe_output_or_the_deadline_ends_it_with_no_request(home, model, project, test):
    ert(FILE, test, project)
    assert not model.requests


def test_the_slash_command_is_isolated_from_the_chat(home, model, project):
    model.will(ANSWER)
    ert(FILE, "from-a-chat", project)
    assert "buffer: a.txt" in model.requests[0]["messages"][-1]["content"]
    assert "Evidence" not in json.dumps(model.requests[1]["messages"][1:])


def test_the_prefix_argument_chooses_the_probes(home, model, project):
    (project / "a.txt").write_text("text at point\n")
    ert(FILE, "choosing-probes", project)
    assert "text at point" in sent(model) and "** project" not in sent(model)


async def test_the_queue_and_pending_approvals_are_reported(chat, model, project):
    model.will(call("bash", command="touch made"))
    chat.answer = None
    for prompt in ("Asks", "Waits", "Waits too"):
        chat.submit(prompt)
    await until(lambda: chat.approvals)
    report = (await Chat(chat.runtime, model, project).ask("/doctor")).text
    assert "queued_turns: 2" in report and "pending_approvals: 1" in report
