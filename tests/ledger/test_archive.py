import json

import pytest

from tests.support.acp import AcpError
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
    assert b"fork" not in model.bodies[-1].partition(b'"role":"user"')[2]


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
