import pytest

from tests.support.review import TEXT, Reviewer


@pytest.fixture
def review(chat):
    return Reviewer(chat.runtime, chat.session.id)


@pytest.fixture
def file(project):
    (project / "a.txt").write_text(TEXT)
    return project / "a.txt"
