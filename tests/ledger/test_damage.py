import contextlib

import pytest

from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.blocks import Text
from magent.content.messages import UserMessage
from magent.ledger.archive import search
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from tests.ledger.threads import stored_thread
from tests.support.cli import magent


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


async def test_a_damaged_note_does_not_end_the_session(chat):
    await chat.use("bash", command="touch a")
    await chat.session.close()
    with chat.runtime.store.transaction() as database:
        database.execute("UPDATE notes SET value = x'7b00ff'")
    await chat.reopen()
    for text in ("/diff", "/undo", "Go on."):
        assert (await chat.ask(text)).status == "completed"


def test_a_file_that_is_no_database_is_set_aside_whole(home, project):
    (home / "ledger.sqlite").write_bytes(b"\0" * 9000)
    result = magent("run", "Hello.", cwd=project)
    (aside,) = home.glob("damaged-*.sqlite")
    assert result.returncode == 0 and str(aside) in result.stderr
    assert aside.read_bytes() == b"\0" * 9000


@pytest.mark.parametrize("harm", ["zeros", "cut"])
def test_sound_records_survive_damage(tmp_path, harm):
    path = tmp_path / "ledger.sqlite"
    with contextlib.closing(Store(path)) as store:
        ids = [stored_thread(store, f"text-{n} " + "x" * 900, 3).id for n in range(40)]
    data = bytearray(path.read_bytes())
    if harm == "zeros":
        page = data.index(b"x" * 900, data.index(b"x" * 900) + len(data) // 2) // 4096 * 4096
        data[page : page + 4096] = bytes(4096)
    else:
        del data[-5000:]
    path.write_bytes(data)
    with contextlib.suppress(MagentError), contextlib.closing(Store(path)) as store:
        if not store.notice:
            for id in ids:
                Thread.load(store, id)
    with contextlib.closing(Store(path)) as store:
        threads = [Thread.load(store, header.id) for header in store.headers()]
        stored_thread(store)
    assert sum(turn.status == "completed" for thread in threads for turn in thread.turns) > 100
    assert [aside.read_bytes() for aside in tmp_path.glob("damaged-*.sqlite")] == [data]


async def test_a_damaged_record_costs_only_its_turn(chat, model):
    await chat.use("glob", pattern="*")
    await chat.ask("Sound.")
    await chat.session.close()
    with chat.runtime.store.transaction() as database:
        database.execute("UPDATE items SET item = substr(item, 1, 40) WHERE id = 3")
    await chat.reopen()
    assert (await chat.ask("After.")).status == "completed"
    assert [message["content"] for message in model.messages("user")] == ["Sound.", "After."]
    assert "damaged on disk" in str(chat.events)
