import pytest

from tests.support.emacs import ert
from tests.support.model import call

FILE = "magent-session-test"


@pytest.mark.parametrize(
    "test",
    [
        "a-missing-program-says-what-to-do",
        "a-daemon-that-cannot-start-says-why",
        "a-version-mismatch-names-the-part-to-upgrade",
        "an-answer-that-arrives-while-tramp-waits-is-not-lost",
        "messages-of-every-frame-size-arrive-whole",
        "other-work-gets-a-turn-during-a-long-backlog",
        "updates-reach-only-their-own-session",
    ],
)
def test_connection(home, project, test):
    ert(FILE, test, project)


def test_raw_bytes_are_sent_as_valid_text(home, model, project):
    ert(FILE, "h6-raw-bytes-are-sent-as-valid-text", project)
    assert model.messages("user")[0]["content"].startswith("é😀\ufffd")


def test_a_session_resumes_after_the_daemon_restarts(home, model, project):
    ert(FILE, "a-session-resumes-after-the-daemon-restarts", project)
    assert [message["content"][:3] for message in model.messages("user")] == ["one", "two"]


def test_a_session_reconnects_by_itself_but_respects_a_stop(home, model, project):
    ert(FILE, "a-session-reconnects-by-itself-but-respects-a-stop", project)


def test_commands_get_the_environment_of_emacs(home, model, project):
    model.will(call("bash", command="echo $SET_IN_EMACS"))
    ert(FILE, "commands-get-the-environment-of-emacs", project)
    assert model.results() == ["after the daemon started\n"]
