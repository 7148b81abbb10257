import pytest

from tests.support.emacs import ert

FILE = "magent-connection-test"


@pytest.mark.parametrize(
    "test",
    [
        "a-missing-program-says-what-to-do",
        "a-daemon-that-cannot-start-says-why",
        "a-version-mismatch-names-the-part-to-upgrade",
        "an-answer-that-arrives-while-tramp-waits-is-not-lost",
        "messages-of-every-frame-size-arrive-whole",
        "other-work-gets-a-turn-during-a-long-backlog",
    ],
)
def test_connection(home, project, test):
    ert(FILE, test, project)


def test_raw_bytes_are_sent_as_valid_text(home, model, project):
    ert(FILE, "raw-bytes-are-sent-as-valid-text", project)
    assert model.messages("user")[0]["content"].startswith("é😀\ufffd")
