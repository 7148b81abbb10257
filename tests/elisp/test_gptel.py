import json

import pytest

from tests.support.acp import connect
from tests.support.emacs import ert, needs
from tests.support.model import Reply
from tests.support.wires import refused, reply


@pytest.fixture
def run(home, model, project):
    """Run an ERT test with the real gptel, and no config.toml."""
    needs("gptel")
    (home / "config.toml").unlink()
    model.script = lambda body: Reply("Exported.")

    def run(test, **variables):
        ert("magent-gptel-test", test, project, MODEL_HOST=model.url.split("/")[2], **variables)
        stored = (file.read_bytes() for file in home.rglob("*") if file.is_file())
        assert not any(b"secret-gptel-key" in data for data in stored)
        return [body for body in model.requests if "tools" in body]  # not a title's

    return run


@pytest.mark.parametrize(
    ("maker", "api", "path"),
    [
        ("openai", "openai-chat", "/v1/chat/completions"),
        ("openai-responses", "openai-responses", "/v1/responses"),
        ("anthropic", "anthropic", "/v1/messages"),
        ("gemini", "gemini", "/v1beta/models/small:3b:streamGenerateContent?alt=sse"),
        ("ollama", "ollama", "/api/chat"),
    ],
)
def test_a_turn_works_by_export(run, model, maker, api, path):
    model.script = lambda body: reply(api, "Exported.")
    (body,) = run("a-turn-works-by-export", MAKER=f"gptel-make-{maker}")
    assert (model.paths[0], body["seed"]) == (path, 7)
    assert model.headers[0]["user-agent"].startswith("magent/")
    assert api == "ollama" or "secret-gptel-key" in str(model.headers[0])


def test_a_session_keeps_its_model_until_another_is_chosen(run):
    bodies = run("a-session-keeps-its-model-until-another-is-chosen")
    assert [body["model"] for body in bodies] == ["small:3b", "small:3b", "other"]


async def test_work_goes_on_with_the_last_export_after_emacs_leaves(run, home, model, project):
    run("a-turn-works-by-export", MAKER="gptel-make-openai")
    async with connect(home) as client:
        session = (await client.call("session/list"))["sessions"][0]["sessionId"]
        await client.call("session/resume", sessionId=session, cwd=str(project))
        assert await client.prompt(session, "Still there?") == "end_turn"
    assert model.headers[-1]["authorization"] == "Bearer secret-gptel-key"


def test_an_expired_key_is_fetched_again(run, model):
    model.will(refused("Expired.", 401))
    run("an-expired-key-is-fetched-again")
    assert model.headers[1]["authorization"] == "Bearer renewed-key"


def test_a_gptel_that_is_not_set_up_is_passed_over(run):
    assert run("a-gptel-that-is-not-set-up-is-passed-over") == []


def test_a_turn_works_by_relay(run, model, project):
    (project / "é.txt").touch()
    calls = [("glob", {"pattern": "é*", "reason": None}), ("glob", {"pattern": "*.none"})]
    turn = [Reply("Looking.", calls, "Pondering"), "Relayed €.", refused("Not allowed.")]
    model.script = lambda body: turn.pop(0) if "tools" in body else "A title"
    first, second, _ = run("a-turn-works-by-relay")
    assert "curl" in model.headers[0]["user-agent"]
    assert first["messages"][1]["content"].startswith("### Look, é.")
    glob = next(t["function"] for t in first["tools"] if t["function"]["name"] == "glob")
    assert glob["parameters"]["required"] == ["pattern"]
    made = [call for message in second["messages"] for call in message.get("tool_calls", ())]
    arguments = [json.loads(call["function"]["arguments"]) for call in made]
    assert arguments == [{"pattern": "é*"}, {"pattern": "*.none"}]
    assert "é.txt" in next(m for m in second["messages"] if m["role"] == "tool")["content"]


def test_a_cancelled_relay_ends_its_request(run, model):
    model.will(Reply("Stalling", hang=True))
    run("a-cancelled-relay-ends-its-request")
    assert model.hung_up.wait(30)
