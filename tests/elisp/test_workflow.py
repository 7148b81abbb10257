import json

import pytest

from tests.support.emacs import ert
from tests.support.model import Reply, call

FILE = "magent-workflow-test"


@pytest.mark.parametrize(
    "test",
    [
        "a-workflow-returns-a-string-or-nil",
        "an-invocation-knows-its-argument-and-origin",
        "progress-is-shown-and-not-stored",
        "a-process-step-captures-its-call-site",
        "a-process-step-gives-its-full-result",
        "the-default-process-deadline-is-an-option",
        "a-process-step-takes-only-a-local-argv",
        "the-ledger-keeps-bounded-output-and-the-workflow-all",
        "clean-up-runs-once-when-a-step-fails",
        "a-callback-step-takes-the-first-done-and-keeps-live-values",
        "bad-agent-options-fail-before-submission",
        "cancellation-from-inside-is-terminal",
        "invocations-overlap-their-waits",
    ],
)
def test_without_a_model(home, model, project, test):
    ert(FILE, test, project)
    assert not model.requests


def test_step_errors_are_typed_and_can_be_caught(home, model, project):
    model.will(Reply(status=401, raw=b"{}"))
    ert(FILE, "step-errors-are-typed-and-can-be-caught", project)


def test_an_error_in_clean_up_fails_an_answered_invocation(home, model, project):
    ert(FILE, "an-error-in-clean-up-fails-an-answered-invocation", project)


def test_an_answer_is_terminal_and_an_agent_turn_is_private(home, model, project):
    model.will("a draft", "The answer.")
    ert(FILE, "an-answer-is-terminal-and-an-agent-turn-is-private", project)
    think, say, later = model.requests
    assert not think.get("tools")
    assert "briefly" not in json.dumps(think) and ":unknown" not in json.dumps(think)
    assert {tool["function"]["name"] for tool in say["tools"]} == {"grep", "read_file"}
    prompt = say["messages"][-1]["content"]
    assert prompt.startswith("Use a draft\n\nAdditional instruction:\nbriefly")
    assert "Attached" in prompt
    assert [m["content"][:5] for m in later["messages"][1:]] == ["Use a", "The a", "And t"]


@pytest.mark.parametrize(
    "test",
    [
        "cancelling-from-emacs-ends-each-kind-of-step",
        "cancelling-a-chat-ends-each-kind-of-step",
        "losing-the-connection-ends-each-kind-of-step",
    ],
)
def test_cancellation_leaves_no_process_and_resumes_no_form(configure, model, project, test):
    configure("bypass_permission = true")
    model.script = call("bash", command="sleep 600 & echo $! > pid; wait")
    ert(FILE, test, project)


def test_a_step_has_its_own_tuning_and_context(home, model, project):
    settings = home / "config.toml"
    facts = "models.scripted.thinking.disabled = { think = false }"
    settings.write_text(settings.read_text().replace('"TEST_KEY"', f'"TEST_KEY", {facts}'))
    ert(FILE, "a-step-has-its-own-tuning-and-context", project)
    own, plain = model.requests
    assert (own["model"], own["reasoning_effort"]) == ("other", "high")
    assert (plain["model"], plain["think"]) == ("scripted", False)
    assert "reasoning_effort" not in plain
    words = ("Mind the depth.", "Mind the width.", "Attached")
    seen = [[each in json.dumps(request) for each in words] for request in (own, plain)]
    assert seen == [[True, False, True], [False, True, True]]
