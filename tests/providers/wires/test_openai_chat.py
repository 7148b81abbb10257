import json

import pytest

from tests.support.model import Reply, delta, sse


def fragment(arguments, name=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


A, B = '{"pattern": "a"}', '{"pattern": "b"}'
TWO_CALLS = {
    "no index": [fragment(A, "glob", id="x"), fragment(B[:5], "glob", id="y"), fragment(B[5:])],
    "both index 0": [fragment(A, "glob", id="x", index=0), fragment(B, "glob", id="y", index=0)],
    "no id": [fragment(A, "glob", index=0), fragment(B, "glob", index=1)],
    "neither": [fragment(A, "glob"), fragment(B, "glob")],
    "interleaved": [
        fragment(A[:5], "glob", id="x", index=0),
        fragment(B[:5], "glob", id="y", index=1),
        fragment(A[5:], index=0),
        fragment(B[5:], index=1),
    ],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
async def test_parallel_calls_keep_their_own_arguments(chat, model, shape):
    model.will(Reply(raw=sse(*TWO_CALLS[shape], "[DONE]")))
    await chat.ask()
    calls = model.messages("assistant")[0]["tool_calls"]
    assert [call["function"]["arguments"] for call in calls] == [A, B]
    assert len({call["id"] for call in calls}) == 2


async def test_framing_ignores_unicode_line_ends_comments_and_empty_chunks(chat, model):
    text = "a\u2028b\u0085" + "€" * 100_000  # long enough for reads to end inside a character
    events = [
        ": ping",
        'data: {"choices": []}',
        f"data: {json.dumps(delta('stop', content=text), ensure_ascii=False)}",
        'data: {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}',
        ": ping",
    ]
    model.will(Reply(raw="".join(f"{event}\r\n\r\n" for event in events).encode()))
    assert (await chat.ask()).text == text
    (turn,) = chat.runtime.store.turns(chat.session.id)
    assert (turn.items[1].body.text, turn.items[1].body.usage.input) == (text, 7)


async def test_an_error_shows_the_providers_words_and_never_the_key(chat, model):
    model.will(Reply(status=401, raw=b'{"error": {"message": "Wrong key secret-test-key"}}'))
    outcome = await chat.ask()
    assert "Wrong key" in outcome.text and "secret-test-key" not in outcome.text
    assert model.headers[0]["authorization"] == "Bearer secret-test-key"
