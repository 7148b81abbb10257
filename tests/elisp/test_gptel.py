import base64
import json

import pytest

from tests.support.acp import connect
from tests.support.bedrock import converse
from tests.support.emacs import ert, needs
from tests.support.model import Reply, delta, sse
from tests.support.wires import PNG, SIGNATURE, anthropic_events, refused, reply

LOOK = [("call_1", "read_file", {"path": "dot.png", "source": "disk"})]


def is_for_a_title(body):
    return "tools" not in body and "toolConfig" not in body


@pytest.fixture
def play(model, project):
    """Have the model give a turn's replies in order, and `title` whenever it is asked for one."""
    (project / "dot.png").write_bytes(base64.b64decode(PNG))

    def play(title, *replies):
        turn = list(replies)
        model.script = lambda body: title if is_for_a_title(body) else turn.pop(0)

    return play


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
        return [body for body in model.requests if not is_for_a_title(body)]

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


def test_copilot_bills_one_request_for_a_turn_and_gets_its_reasoning_back(run, model, play):
    thought = sse(delta(reasoning_text="Hm."), delta(reasoning_opaque=SIGNATURE))
    looking = Reply(raw=thought + reply("openai-chat", calls=LOOK).raw)
    play("A title", looking, Reply("Cut of", finish="length"))
    first, second = run("copilot-works-with-its-own-token", MODEL="claude-sonnet-4.6")
    sent = {id(body): headers for body, headers in zip(model.requests, model.headers, strict=True)}
    assert [headers["x-initiator"] for headers in model.headers].count("user") == 1
    assert sent[id(second)]["x-initiator"] == "agent"
    assert sent[id(second)]["copilot-vision-request"] == "true" and PNG in str(second)
    assert sent[id(first)]["authorization"] == "Bearer secret-gptel-key"
    assert first["reasoning_effort"] == "high"
    assert second["messages"][2]["reasoning_opaque"] == SIGNATURE


def test_copilots_newer_models_get_the_format_that_they_need(run, model, play):
    cut = {"type": "response.incomplete", "response": {"output": []}}
    said = reply("openai-responses", "Cut of").raw.rpartition(b"data:")[0]
    looking = reply("openai-responses", calls=LOOK, thinks=True)
    play(reply("openai-responses", "A title"), looking, Reply(raw=said + sse(cut)))
    _, second = run("copilot-works-with-its-own-token", MODEL="gpt-5.4")
    assert set(model.paths) == {"/v1/responses"} and second["reasoning"]["effort"] == "high"
    assert SIGNATURE in str(second) and PNG in str(second)


def test_chatgpt_gets_images_effort_and_its_reasoning(run, model, play):
    turn = [reply("openai-responses", *each) for each in (["Title"], ["", LOOK, True], ["Seen."])]
    for each in turn:
        each.headers["content-type"] = ""  # it sends none
    play(*turn)
    _, second = run("chatgpt-works-with-its-own-token")
    assert set(model.paths) == {"/backend-api/codex/responses"}
    assert second["reasoning"]["effort"] == "high" and second["store"] is False
    assert SIGNATURE in str(second) and PNG in str(second)


def test_bedrock_gets_a_signed_request_with_room_for_a_long_reply(run, model, play):
    play(converse("Title"), converse("", LOOK, thinks=True), converse("Cut of", stop="max_tokens"))
    _, second = run("bedrock-is-signed-as-gptel-would")
    assert set(model.paths) == {"/model/anthropic.claude-opus-4-8/converse-stream"}
    headers = model.headers[0]
    assert headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=made-up-id/")
    assert "/eu-west-1/bedrock/" in headers["authorization"]
    assert headers["x-amz-security-token"] == "made-up-session"
    assert second["inferenceConfig"] == {"maxTokens": 64000}
    assert second["additionalModelRequestFields"]["output_config"] == {"effort": "high"}
    assert SIGNATURE in str(second) and PNG in str(second)


def test_gemini_keeps_its_signatures_behind_a_proxy(run, model, play):
    play(*(reply("gemini", *each) for each in (["Title"], ["", LOOK, True], ["Seen."])))
    _, second = run("a-proxy-is-used")
    assert model.paths[0].startswith("http://")  # as only a proxy is asked
    assert SIGNATURE in str(second)


def test_a_relayed_claude_has_room_and_is_known_to_be_cut_off(run, play):
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": "Cut of"})]
    events = anthropic_events(blocks, "max_tokens")
    named = Reply(raw=b"".join(f"event: {e['type']}\n".encode() + sse(e) for e in events))
    play(named, named)
    (body,) = run("a-relayed-claude-is-known-to-be-cut-off")
    assert body["max_tokens"] == 64000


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
