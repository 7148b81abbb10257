import itertools
import random

import pytest

from magent.runtime.turn import limits
from magent.tools.jobs import tools as jobs
from tests.support.model import call


def look(pattern):
    return call("glob", pattern=str(pattern), path=".")


def repeat(model, replies):
    endless = itertools.cycle(replies)
    model.script = lambda body: next(endless)


@pytest.mark.parametrize(("length", "requests"), [(1, 8), (2, 9), (4, 11), (13, 27), (60, 110)])
async def test_going_round_in_circles_ends_the_turn(chat, model, length, requests):
    repeat(model, map(look, range(length)))
    outcome = await chat.ask()
    assert outcome.code == "repeat-limit" and "glob" in outcome.text
    assert len(model.requests) == requests
    model.will("Something else.")
    assert (await chat.ask()).status == "completed"


async def test_a_repeated_call_with_new_results_gets_longer(chat, model):
    repeat(model, [call("bash", command="echo >>lines; wc -l lines")])
    assert (await chat.ask()).code == "repeat-limit"
    assert len(model.requests) == limits.MAX_FAMILIAR_ROUNDS + 1


async def test_the_same_check_between_different_changes_is_no_repeat(chat, model):
    model.will(*(reply for n in range(20) for reply in (look(n), look("same"))))
    assert (await chat.ask()).status == "completed"


async def test_patient_waits_are_no_repeat(chat, model, monkeypatch):
    monkeypatch.setattr(jobs, "_PATIENT_SECONDS", 0.001)
    model.will(call("bash", command="sleep 600", background=True))
    model.will(*[call("wait_agent", timeout=0.001)] * (limits.MAX_STALE_ROUNDS + 2))
    assert (await chat.ask()).status == "completed"


async def test_requests_in_a_turn_are_limited(chat, model, configure):
    configure("max_sampling_requests = 4")
    model.will(*map(look, range(3)), "Just in time.", *map(look, range(9)))
    assert (await chat.ask()).status == "completed"
    outcome = await chat.ask()
    assert outcome.code == "step-limit" and "max_sampling_requests" in outcome.text
    assert len(model.requests) == 8


async def test_an_agents_steps_limit_it(chat, model, home):
    (home / "agent").mkdir()
    (home / "agent/build.md").write_text("---\nsteps: 2\n---\n")
    model.will(*map(look, range(9)))
    assert "`steps` of build" in (await chat.ask()).text and len(model.requests) == 2


async def test_a_loop_ends_in_any_order_and_whatever_reasons_it_gives(chat, model):
    draw = random.Random(1)
    model.script = lambda _: call("glob", pattern=draw.choice("abcde"), reason=str(draw.random()))
    assert (await chat.ask()).code == "repeat-limit" and len(model.requests) < 40


async def test_a_loop_of_long_outputs_ends(chat, model):
    repeat(model, [call("bash", command="seq 9000")])
    assert (await chat.ask()).code == "repeat-limit" and len(model.requests) == 8


async def test_going_through_everything_once_more_is_no_loop(chat, model):
    model.will(*map(look, range(20)), *map(look, range(20)))
    assert (await chat.ask()).status == "completed"


async def test_different_calls_that_keep_failing_alike_are_a_loop(chat, model):
    model.will(*(call("bash", command=f"false {n}") for n in range(90)))
    assert (await chat.ask()).code == "repeat-limit"
    assert len(model.requests) == limits.MAX_FAMILIAR_ROUNDS + 1
