import httpx
import pytest
import trio

from magent.ledger.model import Options
from magent.providers.failures import ProviderError
from magent.providers.sending.framing import read_stream
from magent.providers.wires.bedrock import Decoder
from tests.support.bedrock import HEADERS, converse, frame
from tests.support.wires import SIGNATURE, THOUGHT, Heard, provider

GLOB = [("tooluse_1", "glob", {"pattern": "*.none"})]
CACHE_POINT = {"cachePoint": {"type": "default"}}


async def decode(*chunks):
    async def body():
        for chunk in chunks:
            yield chunk

    decoder = Decoder(Heard())
    response = httpx.Response(200, headers=HEADERS, content=body())
    await read_stream(response, decoder, trio.CancelScope(), 1)
    return decoder.reply()


async def test_a_stream_may_be_cut_at_any_byte():
    raw = converse("Sé €", GLOB, thinks=True).raw
    reply = await decode(*(raw[n : n + 1] for n in range(len(raw))))
    assert (reply.text, reply.reasoning, reply.usage.input) == ("Sé €", THOUGHT, 100)
    assert [(c.name, c.arguments) for c in reply.calls] == [("glob", '{"pattern": "*.none"}')]


@pytest.mark.parametrize(
    ("raw", "trouble"),
    [
        (converse("Half").raw[:200], "passing"),
        (b"\0" * 40, "passing"),
        (frame("throttlingException", {"message": "Too many tokens"}, "exception"), "passing"),
        (frame("validationException", {"message": "Bad field"}, "exception"), None),
    ],
)
async def test_a_stream_that_fails_is_no_reply(raw, trouble):
    with pytest.raises(ProviderError) as raised:
        await decode(raw)
    assert (raised.value.trouble, raised.value.code) == (trouble, "provider")


@pytest.mark.parametrize(
    ("name", "is_claude"),
    [("us.anthropic.claude-opus-5-6", True), ("amazon.nova-2-lite-v1:0", False)],
)
async def test_a_tool_round_gives_each_model_only_what_it_takes(
    chat, model, configure, name, is_claude
):
    configure(provider("bedrock", model.url))
    model.will(converse("Looking.", GLOB, thinks=is_claude), converse("None."))
    assert (await chat.ask(options=Options(model=f"my-bedrock/{name}"))).text == "None."
    body = model.requests[-1]
    _, said, results = body["messages"]
    assert said["content"][-1]["toolUse"]["input"] == {"pattern": "*.none"}
    assert (
        results["content"][0]["toolResult"]["toolUseId"]
        == said["content"][-1]["toolUse"]["toolUseId"]
    )
    assert (SIGNATURE in str(said)) == ("additionalModelRequestFields" in body) == is_claude
    assert (results["content"][-1] == body["system"][-1] == CACHE_POINT) == is_claude
