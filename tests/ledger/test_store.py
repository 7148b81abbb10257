import contextlib
import os
import sqlite3
import subprocess

import pytest

from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.blocks import Text
from magent.content.events import Outcome
from magent.content.messages import AssistantMessage, UserMessage
from magent.ledger import store as store_module
from magent.ledger.database import WAL_SIZE
from magent.ledger.schema import MIGRATIONS, migrate
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from tests.support.cli import magent
from tests.support.model import call
from tests.support.waiting import until


def stored_thread(store, text="Hello", turns=1):
    thread = Thread(store, new_header(Scope("/project", True)))
    for _ in range(turns):
        turn = thread.queue_turn(UserMessage((Text(text),)))
        thread.start_turn(turn)
        thread.append(turn, AssistantMessage("Hi"))
        thread.end_turn(turn, Outcome("completed"))
    return thread


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(Store(tmp_path / "ledger.sqlite")) as opened:
        yield opened


def test_the_first_terminal_state_is_final_live_and_on_load(store):
    thread = stored_thread(store)
    thread.end_turn(thread.turns[0], Outcome("failed", "late"))
    thread.update(thread.turns[0].items[1], "failed")
    assert Thread.load(store, thread.id).turns == thread.turns
    assert (thread.turns[0].status, thread.turns[0].items[1].status) == ("completed", "completed")


def test_the_journal_is_a_bounded_tail_that_ends_at_the_watermark(store, monkeypatch):
    monkeypatch.setattr(store_module, "JOURNAL_LENGTH", 10)
    thread = stored_thread(store, turns=5)
    last = store.header(thread.id).last_event_seq
    assert [entry.seq for entry in store.journal(thread.id)] == list(range(last - 9, last + 1))
    assert store.journal(thread.id)[-1].type == "turn-completed"


def test_a_migration_keeps_the_data_and_a_failed_one_changes_nothing(store):
    thread = stored_thread(store)
    good = "ALTER TABLE threads ADD COLUMN colour TEXT"
    with contextlib.closing(sqlite3.connect(store.path)) as database:
        with pytest.raises(sqlite3.Error):
            migrate(database, [*MIGRATIONS, f"{good}; DELETE FROM items; nonsense"])
        migrate(database, [*MIGRATIONS, good])
    assert Thread.load(store, thread.id).turns == thread.turns
    with pytest.raises(MagentError, match="A newer Magent wrote this ledger"):
        Store(store.path)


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
    page = data.index(b"x" * 900, data.index(b"x" * 900) + len(data) // 2) // 4096 * 4096
    data[page : page + 4096] = bytes(4096) if harm == "zeros" else data[page : page + 4096]
    path.write_bytes(data := data if harm == "zeros" else data[:-5000])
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


async def test_a_full_disk_is_reported_and_saving_resumes(chat, model, project):
    store = chat.runtime.store
    await chat.ask("Before.")
    store.query("PRAGMA max_page_count = 1")  # SQLite then fails just as on a full disk
    model.will(call("bash", command=f"touch ran # {'x' * 50_000}"))
    outcome = await chat.ask("During.")
    assert outcome.status == "failed" and "disk is full" in outcome.text
    assert store.turns(chat.session.id)[0].status == "completed"
    assert not (project / "ran").exists()
    store.query("PRAGMA max_page_count = 1000000")
    assert (await chat.ask("After.")).status == "completed"
    assert [turn.status for turn in store.turns(chat.session.id)] == [
        "completed",
        "failed",
        "completed",
    ]


async def test_a_second_process_is_refused_before_any_request(client, daemon, model, project):
    session = await client.new_session(project)
    result = magent("run", "--session", session, "Mine?", cwd=project)
    assert f"process {daemon.process.pid}" in result.stderr and not model.requests
    daemon.kill()
    assert magent("run", "--session", session, "Mine?", cwd=project).returncode == 0


def test_only_sessions_without_a_turn_are_forgotten(store):
    used, empty = stored_thread(store), stored_thread(store, turns=0)
    empty.save()
    assert store.header(empty.id)
    store.forget_empty(before=float("inf"))
    assert store.header(used.id)
    with pytest.raises(MagentError, match="no session"):
        store.header(empty.id)


async def test_the_log_is_folded_into_the_file_only_when_new_or_full(nursery, store):
    thread = stored_thread(store)
    store.serve(nursery)

    async def reaches_the_file(word, padding=0):
        thread.set_note(word, word + " " * padding)
        for _ in range(2):  # the second begins when the first has ended
            store.sync_soon()
            await until(lambda: not store._sync_wanted.is_set())
        search = ["grep", "-q", word, store.path]  # closing it here would drop SQLite's locks
        return subprocess.run(search).returncode == 0

    assert await reaches_the_file("first-note")
    assert not await reaches_the_file("small-note")
    assert await reaches_the_file("large-note", WAL_SIZE)
    assert not await reaches_the_file("later-note")
    assert os.path.getsize(f"{store.path}-wal") <= WAL_SIZE
