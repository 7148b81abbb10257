import json
import threading

import pytest
import trio

from magent.actions.action import Action
from magent.actions.history import describe_run, list_runs
from magent.actions.steps import AgentError, CallbackError, ProcessError
from magent.content.messages import StepRecord
from tests.support.model import Reply, call
from tests.support.waiting import is_dead, pid_in, until

SLEEPER = "sleep 600 & echo $! > pid; wait"


def start(chat, workflow, **fields):
    chat.actions.registry.publish([Action("it", "Under test", workflow, **fields)], {}, None)
    return chat.submit("/it")


async def run(chat, workflow, **fields):
    return await start(chat, workflow, **fields).outcome


def steps(chat):
    items = (item for turn in chat.runtime.store.turns(chat.session.id) for item in turn.items)
    return [(item.body.label, item.status) for item in items if isinstance(item.body, StepRecord)]


async def test_steps_are_recorded_and_their_errors_can_be_caught(chat, model):
    model.will(Reply(status=401, raw=b"{}"))

    async def broken():
        raise ValueError("no")

    async def workflow(invocation):
        with pytest.raises(ProcessError) as failure:
            await invocation.process("Exit", ["sh", "-c", "exit 3"])
        with pytest.raises(ProcessError, match="list of strings"):
            await invocation.process("Line", "echo hello")
        with pytest.raises(AgentError):
            await invocation.agent_turn("Ask", "Hello")
        with pytest.raises(CallbackError, match="Call: no"):
            await invocation.callback("Call", broken)
        shown = await invocation.process("Key", ["sh", "-c", "echo ${TEST_KEY-withheld}"])
        return f"{failure.value.result.exit_status} {shown.stdout}"

    assert (await run(chat, workflow)).text == "3 withheld\n"
    failed = [(label, "failed") for label in ("Exit", "Line", "Ask", "Call")]
    assert steps(chat) == [*failed, ("Key", "completed")]


async def test_endless_output_stops_a_process_step(chat):
    async def workflow(invocation):
        await invocation.process("Flood", ["yes"])

    assert "16 MB" in (await run(chat, workflow)).text


async def test_parallel_turns_run_at_once_in_child_sessions(chat, model):
    both_asked = threading.Barrier(2, timeout=30)

    def echo(body):
        both_asked.wait()
        return body["messages"][-1]["content"]

    async def workflow(invocation):
        found = []

        async def ask(word):
            found.append(await invocation.agent_turn(word, word))

        async with trio.open_nursery() as nursery:
            nursery.start_soon(ask, "a")
            nursery.start_soon(ask, "b")
        return "".join(sorted(found))

    model.will(echo, echo)
    assert (await run(chat, workflow)).text == "ab"
    assert len(chat.runtime.store.children(chat.session.id)) == 2
    assert list(chat.runtime.sessions) == [chat.session.id]


@pytest.mark.parametrize("policy", ["current", "isolated"])
@pytest.mark.parametrize("kind", ["process", "agent_turn", "answer", "parallel"])
async def test_cancelling_leaves_no_process_and_resumes_nothing(chat, project, kind, policy):
    if kind != "process":
        chat.model.will(call("bash", command=SLEEPER))
    trail = []

    async def workflow(invocation):
        try:
            if kind == "process":
                await invocation.process("Wait", ["sh", "-c", SLEEPER])
            elif kind == "answer":
                await invocation.answer("Go", ["bash"])
            elif kind == "agent_turn":
                await invocation.agent_turn("Wait", "Go", ["bash"])
            else:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(invocation.agent_turn, "Wait", "Go", ["bash"])
            trail.append("resumed")
        except Exception:
            trail.append("caught")
        finally:
            trail.append("unwound")

    ticket = start(chat, workflow, policy=policy)
    pid = await pid_in(project / "pid")
    chat.session.abort(ticket.id)
    assert (await ticket.outcome).status == "interrupted"
    await until(lambda: is_dead(pid))
    assert trail == ["unwound"]
    assert [run["status"] for run in list_runs(chat.runtime)] == ["cancelled"] * (
        policy != "current"
    )
    assert (await chat.ask()).status == "completed"


async def test_a_process_step_does_not_hold_the_queue_but_a_second_action_is_refused(chat, project):
    async def workflow(invocation):
        await invocation.process("Wait", ["sh", "-c", SLEEPER])

    ticket = start(chat, workflow)
    await pid_in(project / "pid")
    assert (await chat.ask()).status == "completed"
    (project / ".magent/actions").mkdir(parents=True)  # so that any name might be an Action's
    assert (await chat.ask("/unknown words")).status == "completed"
    refused = await chat.ask("/help")
    assert refused.code == "busy" and "/it is still running" in refused.text
    assert not ticket.outcome.settled
    chat.session.abort()
    assert (await ticket.outcome).status == "interrupted"
    assert (await chat.ask("/help")).status == "completed"


async def test_unknown_slash_input_does_not_keep_an_action_out(chat, model):
    async def workflow(invocation):
        await invocation.process("Pass", ["true"])

    model.will(Reply(hang=True))
    chat.submit("/unknown words")
    await until(lambda: model.requests)
    start(chat, workflow)
    await until(lambda: steps(chat) == [("Pass", "completed")])


async def test_a_session_is_active_until_its_last_turn_ends(chat, model, project):
    async def workflow(invocation):
        await invocation.process("Wait", ["sh", "-c", SLEEPER])

    action = start(chat, workflow)
    await pid_in(project / "pid")
    model.will(Reply(hang=True))
    turn = chat.submit("Mine")
    await until(lambda: model.requests)
    for ticket, status in ((action, "active"), (turn, "idle")):
        chat.session.abort(ticket.id)
        await ticket.outcome
        assert chat.runtime.store.header(chat.session.id).status == status


def model_turns(chat):
    return [turn for turn in chat.runtime.store.turns(chat.session.id) if turn.in_context]


async def test_an_agent_step_waits_its_turn_in_the_queue(chat, model):
    gate = threading.Event()
    model.will(Reply("First.", gate=gate))

    async def workflow(invocation):
        await invocation.answer("The Step's")

    chat.submit("The user's")
    ticket = start(chat, workflow)
    await until(lambda: len(model_turns(chat)) == 2)
    assert [turn.status for turn in model_turns(chat)] == ["in-progress", "queued"]
    gate.set()
    await ticket.outcome
    assert [m["content"] for m in model.messages()[1:]] == ["The user's", "First.", "The Step's"]


async def test_a_failed_step_cancels_only_its_own_submission(chat, model):
    gate = threading.Event()
    model.will(Reply(status=401, raw=b"{}", gate=gate), "The user's answer")

    async def workflow(invocation):
        await invocation.agent_turn("Ask", "Hello")

    ticket = start(chat, workflow)
    await until(lambda: model.requests)
    queued = chat.submit("Mine")
    gate.set()
    assert (await ticket.outcome).status == "failed"
    assert (await queued.outcome).text == "The user's answer"


@pytest.mark.parametrize(
    ("reply", "code"), [(Reply("Fine"), "workflow"), (Reply(""), "empty-completion")]
)
async def test_an_error_in_clean_up_spoils_only_a_success(chat, reply, code):
    chat.model.will(reply)

    async def workflow(invocation):
        try:
            await invocation.answer("Hello")
        finally:
            raise ValueError("untidy")

    outcome = await run(chat, workflow)
    assert (outcome.status, outcome.code) == ("failed", code)


async def test_a_steps_options_are_for_its_turn_alone(chat, model):
    async def workflow(invocation):
        await invocation.answer(
            "Hello", ["grep", "bash", "edit_file"], agent="explore", effort="low"
        )

    await run(chat, workflow)
    await chat.ask()
    step, later = model.requests
    assert "edit_file" not in json.dumps(step["tools"]) and "grep" in json.dumps(step["tools"])
    assert (step.get("reasoning_effort"), later.get("reasoning_effort")) == ("low", None)


@pytest.mark.parametrize("tool", ["delegate", "emacs_read", "mcp__absent__tool"])
async def test_an_unknown_or_unavailable_tool_fails_before_submission(chat, tool):
    async def workflow(invocation):
        await invocation.answer("Hello", [tool])

    assert tool in (await run(chat, workflow)).text
    assert not model_turns(chat)


async def test_an_isolated_action_shares_no_history_and_leaves_a_pointer(chat, model):
    async def workflow(invocation):
        await invocation.answer("Apart")

    await chat.ask("Before")
    model.will("Its answer")
    assert (await run(chat, workflow, policy="isolated", title="Mine")).text == "Its answer"
    assert "Before" not in json.dumps(model.requests[-1])
    await chat.ask("After")
    assert "Apart" not in json.dumps(model.requests[-1])
    (row,) = list_runs(chat.runtime)
    assert (row["title"], row["status"], row["parent"]) == ("Mine", "completed", chat.session.id)
    assert describe_run(chat.runtime, row["id"])["result"] == "Its answer"
    assert row["id"] in chat.runtime.store.turns(chat.session.id)[1].items[-1].body.text
    assert [header.id for header in chat.runtime.store.headers()] == [chat.session.id]


async def test_a_required_feature_needs_emacs(chat):
    outcome = await run(chat, None, requires=("magit",), policy="isolated")
    assert "needs Emacs, with magit" in outcome.text and not list_runs(chat.runtime)


async def test_disabled_thinking_beats_effort_or_fails_before_dispatch(chat, model, configure):
    async def workflow(invocation):
        await invocation.answer("Hello", model="other/m", effort="high", thinking="disabled")

    configure(f'[providers.other]\nbase_url = "{model.url}"')
    assert (await run(chat, workflow)).status == "failed" and not model.requests
    configure("models.m.thinking.disabled = { enable_thinking = false }")
    await run(chat, workflow)
    assert model.requests[0]["enable_thinking"] is False
    assert "reasoning_effort" not in model.requests[0]
