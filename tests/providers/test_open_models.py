"""What local servers and open models do that hosted ones do not."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from magent.config.providers import ModelFacts
from magent.content.blocks import Image, Text
from magent.content.events import ReasoningDelta, TextDelta
from magent.content.messages import AssistantMessage, ToolUse, UserMessage
from magent.content.tools import ToolCall, ToolResult
from magent.providers.request import Model, Request
from magent.providers.sending.think_tags import ThinkTags
from magent.providers.wire import find_wire
from tests.support.model import Reply, call
from tests.support.waiting import until
from tests.support.wires import APIS, PNG, Heard, provider, refused, reply

OUT_OF_TURN = (
    "Error: Jinja Exception: After the optional system message, conversation roles must "
    "alternate user and assistant roles except for tool calls and results."
)
CALL = json.dumps({"name": "bash", "arguments": {"command": "touch made"}})


def takes_turns(messages):
    """As Mistral's templates check it."""
    roles = [
        m["role"]
        for m in messages
        if m["role"] in ("user", "assistant") and not m.get("tool_calls")
    ]
    return all((role == "user") == (n % 2 == 0) for n, role in enumerate(roles))


def strictly(answer):
    return lambda body: answer if takes_turns(body["messages"]) else refused(OUT_OF_TURN, 500)


@pytest.mark.parametrize(("name", "refusals"), [("Devstral-Small-2", 0), ("unheard-of", 1)])
async def test_a_strict_template_takes_the_history_after_a_cancel(chat, model, name, refusals):
    await chat.choose(model=f"test/{name}")
    model.will(call("glob", pattern="*"), Reply(hang=True))
    model.script = strictly("Fine.")
    ticket = chat.submit("One.")
    await until(lambda: len(model.requests) == 2)
    chat.session.abort()
    await ticket.outcome
    assert [(await chat.ask(text)).text for text in ("Two.", "Three.")] == ["Fine.", "Fine."]
    assert len(model.requests) == 4 + refusals and "Two." in str(model.messages("user"))


async def test_a_strict_template_takes_an_image_from_a_tool(chat, model, project):
    (project / "dot.png").write_bytes(base64.b64decode(PNG))
    model.will(call("read_file", path="dot.png", source="disk"))
    model.script = strictly("A dot.")
    assert (await chat.ask()).text == "A dot." and PNG in str(model.messages())


def round_of(*images):
    made = ToolCall("a", "glob", "{}")
    return [
        AssistantMessage(calls=(made,)),
        ToolUse(made, "", result=ToolResult("r", images=images)),
    ]


STEPS = [
    [UserMessage((Text("Asked."),))],
    [AssistantMessage("Said.")],
    round_of(),
    round_of(Image(PNG, "image/png")),
]


@pytest.mark.parametrize("api", ["openai-chat", "ollama"])
@given(st.lists(st.sampled_from(STEPS), min_size=1, max_size=8))
def test_roles_take_turns_whatever_the_history_holds(api, steps):
    model = Model("a/b", "b", api, facts=ModelFacts(alternate_roles=True))
    body, _ = find_wire(api).encode(Request(model, "System.", [m for step in steps for m in step]))
    messages = json.loads(b"".join(body))["messages"]
    assert takes_turns(messages) and str(messages).count("Asked.") == steps.count(STEPS[0])


async def test_a_template_error_is_not_retried(chat, model):
    model.script = lambda body: refused("Jinja Exception: Unknown filter 'items'", 500)
    outcome = await chat.ask()
    assert "Unknown filter" in outcome.text and len(model.requests) == 1


async def test_a_message_of_calls_has_the_content_field(chat, model):
    await chat.use("glob", pattern="*")
    assert model.messages("assistant")[0]["content"] is None


@pytest.mark.parametrize(
    ("text", "thought", "said"),
    [
        ("\n<think>a </b> <</think>\n\nFour <think>", "a </b> <", "Four <think>"),
        ("[THINK]a[/THINK]Four", "a", "Four"),
        ("<think>cut off </thi", "cut off </thi", ""),
        ("Use <think>a</think>", "", "Use <think>a</think>"),
        ("<thin", "", "<thin"),
    ],
)
def test_a_leading_thought_is_reasoning_however_it_is_cut(text, thought, said):
    for size in range(1, len(text) + 1):
        tags = ThinkTags(heard := Heard())
        for start in range(0, len(text), size):
            tags.text(text[start : start + size])
        whole = tags.finish(AssistantMessage(text))
        assert (heard.thought, heard.said) == (whole.reasoning, whole.text) == (thought, said)


@pytest.mark.parametrize("api", APIS)
async def test_a_thought_in_tags_is_no_part_of_the_answer(chat, model, configure, api):
    configure(provider(api, model.url))
    model.script = lambda body: reply(api, "<think>Musing</think>\nFour.")
    await chat.choose(model=f"my-{api}/a")
    assert (await chat.ask()).text == "Four."
    deltas = [(type(e), e.text) for e in chat.events if isinstance(e, TextDelta | ReasoningDelta)]
    assert deltas == [(ReasoningDelta, "Musing"), (TextDelta, "Four.")]


@pytest.mark.parametrize(
    "text",
    [
        f"I will make it.\n<tool_call>\n{CALL}\n</tool_call>",
        "<function=bash>\n<parameter=command>touch made</parameter>\n</function>",
        '[TOOL_CALLS]bash[ARGS]{"command": "touch made"}',
        f"```json\n{CALL}\n```",
        CALL,
    ],
)
async def test_a_call_written_as_text_is_neither_run_nor_an_answer(chat, model, project, text):
    model.script = lambda body: text
    outcome = await chat.ask()
    assert (outcome.status, outcome.code, len(model.requests)) == ("failed", "call-as-text", 3)
    assert "--jinja" in outcome.text and not (project / "made").exists()


async def test_a_model_that_wrote_its_call_as_text_gets_to_make_it(chat, model, project):
    model.will(f"<tool_call>{CALL}</tool_call>", call("bash", command="touch made"), "Made.")
    assert (await chat.ask()).text == "Made." and (project / "made").exists()
    assert "wrote the call to bash as text" in model.messages("user")[-1]["content"]


@pytest.mark.parametrize(
    "text",
    [
        f"Qwen writes this:\n```\n<tool_call>{CALL}</tool_call>\n```",
        "It begins with `<tool_call>`, and then names bash.",
        '{"name": "Ada", "arguments": []}',
    ],
)
async def test_a_call_that_is_only_shown_is_an_answer(chat, model, text):
    model.will(text)
    assert (await chat.ask()).text == text
