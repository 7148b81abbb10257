import contextlib

import pytest

from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.blocks import Text
from magent.content.messages import UserMessage
from magent.ledger.archive import search
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header


@pytest.fixture
def ledger(tmp_path):
    with contextlib.closing(Store(tmp_path / "ledger.sqlite")) as store:
        thread = Thread(store, new_header(Scope("/project", True)))
        for text in ("one", "two"):
            thread.queue_turn(UserMessage((Text(text),)))
        thread.save()
    return store.path


def garble(path, text):
    path.write_bytes(path.read_bytes().replace(text, b"\xff" * len(text)))


def test_text_that_is_garbled_is_repaired_by_the_next_start(ledger):
    garble(ledger, b"turn-queued")
    with contextlib.closing(Store(ledger)) as store, pytest.raises(MagentError, match="repairs"):
        store.journal(store.headers()[0].id)
    with contextlib.closing(Store(ledger)) as store:
        assert "1 sessions were recovered" in store.notice


def test_search_passes_over_a_record_of_the_wrong_type(ledger):
    with contextlib.closing(Store(ledger)) as store:
        with store.transaction() as database:
            database.execute("UPDATE items SET item = 7 WHERE id = 1")
        assert len(list(search(store, "two", None))) == 1


def test_a_garbled_schema_does_not_keep_magent_from_starting(ledger):
    garble(ledger, b"TABLE activity")
    with contextlib.closing(Store(ledger)) as store:
        assert "1 sessions were recovered" in store.notice
