from tests.support.emacs import ert
from tests.support.model import call

FILE = "magent-session-test"


def test_a_session_resumes_after_the_daemon_restarts(home, model, project):
    ert(FILE, "a-session-resumes-after-the-daemon-restarts", project)
    assert [message["content"][:3] for message in model.messages("user")] == ["one", "two"]


def test_a_session_reconnects_by_itself_but_respects_a_stop(home, model, project):
    ert(FILE, "a-session-reconnects-by-itself-but-respects-a-stop", project)


def test_commands_get_the_environment_of_emacs(home, model, project):
    model.will(call("bash", command="echo $SET_IN_EMACS"))
    ert(FILE, "commands-get-the-environment-of-emacs", project)
    assert model.results() == ["after the daemon started\n"]


def test_updates_reach_only_their_own_session(home, project):
    ert(FILE, "updates-reach-only-their-own-session", project)
