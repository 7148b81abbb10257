import contextlib
import os
import sqlite3
import subprocess

import pytest

from magent.config.errors import MagentError
from magent.content.events import Outcome
from magent.ledger import store as store_module
from magent.ledger.database import WAL_SIZE
from magent.ledger.schema import MIGRATIONS, migrate
from magent.ledger.store import Store
from magent.ledger.thread import Thread
from tests.ledger.threads import stored_thread
from tests.support.cli import magent
from tests.support.model import call
from tests.support.waiting import until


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
