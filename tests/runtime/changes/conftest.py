import pytest

from tests.support.git import git
from tests.support.review import TEXT, Reviewer


@pytest.fixture
def review(chat):
    return Reviewer(chat.runtime, chat.session.id)


@pytest.fixture
def file(project):
    (project / "a.txt").write_text(TEXT)
    return project / "a.txt"


@pytest.fixture
def repository(project):
    (project / "a.txt").write_text("one\n")
    (project / "run.sh").write_text("true\n")
    (project / "run.sh").chmod(0o755)
    (project / ".gitignore").write_text("ignored\n")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Start")
    (project / "draft.txt").write_text("untracked\n")
    return project
