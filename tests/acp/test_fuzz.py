import json
import random
import subprocess

import pytest
import trio

from magent.acp.serving import routes
from tests.support.acp import MAGENT, AcpError

KEYS = [
    *("sessionId", "cwd", "prompt", "cursor", "configId", "value", "modeId", "mcpServers", "_meta"),
    *("magent", "type", "text", "resource", "uri", "path", "format", "lastTurn", "settings"),
    "name",
]
ATOMS = [None, True, -1, 2**70, 1e308, "", "text", "nan", "\0", "\ud83d", "x" * 5000, "plan", "org"]


def junk(chance, atoms, depth=3):
    match chance.randrange(4) if depth else 0:
        case 0 | 1:
            return chance.choice(atoms)
        case 2:
            return [junk(chance, atoms, depth - 1) for _ in range(chance.randrange(3))]
    return {key: junk(chance, atoms, depth - 1) for key in chance.sample(KEYS, 3)}


async def test_any_parameters_get_an_answer_and_never_a_bug(client, configure, model, project):
    configure(f'skill_search_endpoint = "{model.url}"\nskill_archive_endpoint = "{model.url}"')
    chance = random.Random(1)
    for method in sorted(routes().keys() - {"session/cancel"}):
        session = await client.new_session(project)
        atoms = [*ATOMS, session, str(project)]
        for _ in range(25):
            params = {"sessionId": session, "cwd": str(project)}
            params |= {key: junk(chance, atoms) for key in chance.sample(KEYS, chance.randrange(4))}
            try:
                with trio.move_on_after(30) as wait:
                    await client.call(method, **params)
                assert not wait.cancelled_caught, (method, params)
            except AcpError as error:
                assert error.tag != "internal", (method, params, error)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"[" * 100_000, "not a JSON-RPC message"),
        (b'{"id": 1, "params": ' + b"[" * 100_000, "nested too deeply"),
        (b'{"id": {}}', "not a JSON-RPC message"),
        (b"\xff\xfe", "malformed"),
        (b'{"id": 1' + b"0" * 5000 + b"}", "JSON"),
        (b" " * 65 * 2**20 + b"1", "over 64 MB"),
    ],
    ids=["array", "deep", "id", "binary", "number", "huge"],
)
def test_an_unreadable_line_is_refused_and_the_next_is_served(home, line, words):
    lines = line + b'\n{"id": 7, "method": "initialize"}\n'
    output = subprocess.run([MAGENT, "acp"], input=lines, capture_output=True, timeout=60).stdout
    refusal, answer = map(json.loads, output.splitlines())
    assert words in refusal["error"]["message"] and answer["id"] == 7
