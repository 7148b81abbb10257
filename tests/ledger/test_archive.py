import json
import sqlite3

import pytest

from magent.config.errors import MagentError
from magent.config.paths import find_paths
from magent.content.messages import UserMessage
from magent.ledger.archive import delete
from magent.ledger.thread import Thread, new_header
from magent.runtime.runtime import open_runtime
from tests.support.acp import AcpError
from tests.support.chat import Chat
from tests.support.cli import magent
from tests.support.model import call


@pytest.mark.parametrize(("extra", "kept"), [({}, ["one", "two"]), ({"lastTurn": 1}, ["one"])])
async def test_a_fork_goes_its_own_way(client, model, project, extra, kept):
    session = await client.new_session(project)
    for text in ("one", "two"):
        await client.prompt(session, text)
    fork = await client.call("session/fork", sessionId=session, cwd=str(project), **extra)
    await client.prompt(fork["sessionId"], "fork")
    assert [message["content"] for message in model.messages("user")] == [*kept, "fork"]
    await client.prompt(session, "three")
    assert [message["content"] for message in model.messages("user")] == ["one", "two", "three"]


async def test_delete_leaves_no_trace_in_any_file(client, home, model, project):
    model.will(call("bash", command="yes top-secret | head -n 9000 | tee new"))
    session = await client.new_session(project)
    await client.prompt(session, "top-secret")
    await client.call("session/delete", sessionId=session)
    assert [p for p in home.rglob("*") if p.is_file() and b"top-secret" in p.read_bytes()] == []
    with pytest.raises(AcpError, match="no session"):
        await client.call("session/resume", sessionId=session, cwd=str(project))


def test_sessions_are_listed_searched_shown_and_deleted(home, model, project):
    model.will('The "Ünïcode" parser is slow.', "Nothing.")
    first, second = (
        json.loads(magent("run", "--json", text, cwd=project).stdout)["session"]
        for text in ("Profile it", "Other")
    )
    listed = magent("sessions", cwd=project).stdout.splitlines()
    assert [line.split()[0] for line in listed] == [second, first]
    found = magent("sessions", "search", '"üNÏCODE"', "profile", cwd=project).stdout
    assert first in found and second not in found and "parser is slow" in found
    assert magent("sessions", "search", "assistant", cwd=project).returncode == 1
    assert "## Magent\n\nThe " in magent("sessions", "show", first).stdout
    exported = json.loads(magent("sessions", "show", first, "--format=json").stdout)
    assert exported["turns"][0]["items"][0]["body"]["blocks"][0]["text"] == "Profile it"
    magent("sessions", "delete", first)
    assert first not in magent("sessions", cwd=project).stdout


async def test_delete_leaves_no_trace_of_rows_that_were_rewritten(
    home, model, project, monkeypatch
):
    connect = sqlite3.connect

    def as_most_builds_do(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA secure_delete = OFF")
        return database

    monkeypatch.setattr(sqlite3, "connect", as_most_builds_do)
    async with open_runtime(find_paths(home)) as runtime:
        chat, neighbour = Chat(runtime, model, project), Chat(runtime, model, project)
        for size in (1, 30, 3000, 300):
            await chat.use("glob", pattern="top-secret" * size)
            await neighbour.ask()
        await chat.session.close()
        delete(runtime.store, runtime.paths, chat.session.id)
        assert b"top-secret" not in b"".join(p.read_bytes() for p in home.glob("ledger*"))


async def test_delete_takes_the_actions_that_ran_apart_from_the_session(chat):
    store, id = chat.runtime.store, chat.session.id
    await chat.ask()
    action = Thread(store, new_header(chat.session.scope, kind="action", parent_id=id))
    action.queue_turn(UserMessage(()))
    action.save()
    await chat.session.close()
    delete(store, chat.runtime.paths, id)
    assert store.children(id) == []


async def test_a_child_is_deleted_only_with_its_parent(chat):
    store, id = chat.runtime.store, chat.session.id
    child = Thread(store, new_header(chat.session.scope, kind="child", parent_id=id))
    child.save()
    with pytest.raises(MagentError, match=f"Delete its parent, {id}"):
        delete(store, chat.runtime.paths, child.id)
