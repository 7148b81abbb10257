"""Whole stored sessions: forking, searching and deleting them."""

import contextlib
import shutil
import time
from collections.abc import Callable, Iterator

import msgspec

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.content.blocks import as_text
from magent.content.messages import AssistantMessage, ItemBody, LocalReply, ToolUse, UserMessage
from magent.content.text import one_line
from magent.ledger.lock import writer_lock
from magent.ledger.model import Changes, Header
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header

FORKED_AFTER = "forked-after"  # a note: how many turns a fork began with
_SNIPPET = 100
_SOUND_ITEMS = "SELECT item FROM items WHERE thread_id = ? AND typeof(item) = 'blob'"
_FORKED_NOTES = ("model", "refusals/")


def fork(store: Store, paths: Paths, source: str, last_turn: int | None = None) -> Header:
    """Copy a conversation up to `last_turn`. Its cost, grants, jobs and undo stay behind."""
    original = Thread.load(store, source)
    if last_turn is not None and not 1 <= last_turn <= len(original.turns):
        raise MagentError(f"That session has turns 1 to {len(original.turns)}.", "invalid")
    old, turns = original.header, original.turns[:last_turn]
    header = new_header(
        old.scope, title=old.title, options=old.options, last_event_seq=old.last_event_seq
    )
    if (folder := paths.session_folder(source)).exists():  # its history names spills and snapshots
        shutil.copytree(folder, paths.session_folder(header.id), ignore=lambda *_: ["undo", "mcp"])
    items = {item.id: item for turn in turns for item in turn.items}
    notes = {
        key: note for key, note in store.notes(source).items() if key.startswith(_FORKED_NOTES)
    }
    notes[FORKED_AFTER] = msgspec.json.encode(len(turns))
    store.save(header, Changes({turn.id: turn for turn in turns}, items, notes))
    store.sync_soon()
    return header


def delete(store: Store, paths: Paths, session: str) -> None:
    """Remove a session, its children and their files. Refused while any of them is open."""
    if (header := store.header(session)).kind == "child":  # it is open whenever its parent is
        raise MagentError(
            f"That is a child agent. Delete its parent, {header.parent_id}.", "invalid"
        )
    family = [header.id]
    for parent in family:
        family += [child.id for child in store.children(parent)]
    with contextlib.ExitStack() as locks:
        for member in family:
            locks.enter_context(writer_lock(paths.state, member))
        with store.transaction() as database:
            for member in family:
                database.execute("DELETE FROM threads WHERE id = ?", (member,))
                for table in ("turns", "items", "notes", "journal"):
                    database.execute(f"DELETE FROM {table} WHERE thread_id = ?", (member,))
        _empty_the_log(store)
        for member in family:
            shutil.rmtree(paths.session_folder(member), ignore_errors=True)


def _empty_the_log(store: Store) -> None:
    """The old pages are in there too. SQLite will not wait for a checkpoint that is under way."""
    deadline = time.monotonic() + 2
    while store.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0] and time.monotonic() < deadline:
        time.sleep(0.005)


def search(
    store: Store, query: str, directory: str | None, check: Callable[[], None] = lambda: None
) -> Iterator[tuple[Header, str]]:
    """Sessions that hold every word of `query`, in any case, each with the text around a match.

    `check` is called before each session, and may raise to end the search.
    """
    words = query.casefold().split()
    as_stored = [msgspec.json.encode(word)[1:-1].decode() for word in words]
    for header in store.headers(directory):
        check()
        rows = store.query(_SOUND_ITEMS, header.id)
        stored = b"\n".join([header.title.encode(), *(row for (row,) in rows)])
        folded = stored.decode(errors="replace").casefold()
        if all(word in folded for word in as_stored):  # quick, but also matches JSON's own words
            bodies = (item.body for turn in store.turns(header.id) for item in turn.items)
            text = "\n".join([*map(_searchable, bodies), header.title])
            if words and all(word in text.casefold() for word in words):
                start = max(text.casefold().find(words[0]) - _SNIPPET // 3, 0)
                yield header, one_line(text[start:], _SNIPPET)


def _searchable(body: ItemBody) -> str:
    match body:
        case UserMessage():
            return "\n".join(map(as_text, body.blocks))
        case AssistantMessage():
            return f"{body.commentary}\n{body.text}"
        case ToolUse():
            return f"{body.title}\n{body.result.text if body.result else ''}"
        case LocalReply():
            return body.text
    return ""
