import contextlib

from tests.support.driven_emacs import DrivenEmacs
from tests.support.emacs import ert, needs
from tests.support.family import cast, report, spawn
from tests.support.model import Reply, call
from tests.support.sshd import Sshd

FILE = "magent-jobs-test"


def test_jobs_are_listed_opened_and_cancelled_one_at_a_time(home, model, project):
    (project / "wait").write_text("until [ -e go ]; do sleep 0.02; done; echo 42")
    look = Reply("Looking first.", [("glob", {"pattern": "*", "path": "."})])
    root = [spawn("a", "b"), call("bash", command="sh wait", background=True)]
    cast(model, root=root, a=[look, Reply(hang=True)], b=[Reply(hang=True)])
    ert(FILE, "jobs-are-listed-opened-and-cancelled-one-at-a-time", project)


def test_rejecting_a_child_in_agent_shell_spares_the_family(home, model, project):
    needs("agent-shell")
    touch = {name: [call("bash", command=f"touch {name}")] for name in "ab"}
    cast(model, root=[spawn("a", "b"), call("wait_agent"), "Both have ended."], **touch)
    ert(FILE, "rejecting-a-child-in-agent-shell-spares-the-family", project)
    assert [job["status"] for job in report(model)["jobs"]] == ["completed"] * 2
    assert (project / "a").exists() != (project / "b").exists()


def test_a_child_asks_in_an_idle_agent_shell(home, model, project):
    needs("agent-shell")
    late = call("bash", command="until [ -e go ]; do sleep 0.02; done")
    cast(model, root=[spawn("a"), "Started."], a=[late, call("bash", command="touch made")])
    ert(FILE, "a-child-asks-in-an-idle-agent-shell", project)
    assert (project / "made").exists()


def test_worktrees_and_background_commands_run_on_a_remote_host(home, model, project, tmp_path):
    root = [
        call("bash", command="echo on $SSH_CONNECTION; sleep 600", background=True),
        call("wait_agent", until="127.0.0.1"),
        call("close_agent", job_id="job-1"),
        spawn("a", worktree=True),
        call("wait_agent"),
        call("close_agent", job_id="job-2", apply=True),
    ]
    cast(model, root=root, a=[call("bash", command="echo $SSH_CONNECTION >made")])
    with (
        contextlib.closing(Sshd(tmp_path / "ssh")) as sshd,
        contextlib.closing(DrivenEmacs(model, tmp_path)) as emacs,
    ):
        emacs.use_ssh(sshd, project)
        emacs('(magent-test-prompt (magent-test-chat) "root")')
    assert report(model, index=1)["status"] == "matched"
    assert report(model) == {"status": "closed", "applied": ["made"]}
    assert "127.0.0.1" in (project / "made").read_text()
