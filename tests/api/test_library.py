import json
import re
import subprocess
import sys
import threading

import msgspec
import pytest
import trio

from magent.api import MagentError, allow_all, open_magent, submission
from magent.content.events import TextDelta
from tests.support.data import ROOT
from tests.support.model import Reply, call
from tests.support.waiting import until


class Sum(msgspec.Struct):
    total: int


@pytest.fixture
async def magent(home):
    async with open_magent() as opened:
        yield opened


@pytest.fixture
async def session(magent, project):
    async with magent.session(project) as opened:
        yield opened


async def said(events):
    return "".join([event.text async for event in events if isinstance(event, TextDelta)])


def test_the_manuals_example_runs(home, model, project):
    def script(body):
        prompt = body["messages"][-1]["content"]
        if not (asked := re.match(r"Find bugs in (\S+)\.", prompt)):
            return prompt
        return json.dumps({"findings": [{"path": asked[1], "line": 1, "problem": "Synthetic."}]})

    model.script = script
    commit = "git -c user.name=t -c user.email=t@example.org commit -qm start"
    change = f"touch a.py b.py c.py; git add .; {commit}; echo 1 | tee a.py b.py"
    subprocess.run(change, shell=True, cwd=project, check=True)
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.S)[1]
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=project, text=True)
    merged = json.loads(printed.partition("worst first: ")[2])
    assert {path: each[0]["path"] for path, each in merged.items()} == {
        p: p for p in ("a.py", "b.py")
    }


async def test_each_submission_streams_its_own_events(session, model):
    model.will(Reply(["One ", "two."]), "Three.")
    first, second = session.submit("Count."), session.submit("Go on.")
    assert (await said(second), await said(first)) == ("Three.", "One two.")
    assert session.usage().output == 10


async def test_aborting_one_submission_spares_the_next(session, model):
    model.will(Reply("Begun", hang=True), "Next.")
    first, second = session.submit("Hang."), session.submit("Go on.")
    async for event in first:
        if isinstance(event, TextDelta):
            first.abort()
    assert (await first.outcome()).status == "interrupted" and await second.text() == "Next."
    with pytest.raises(MagentError, match="aborted"):
        await first.text()


async def test_cancelling_a_question_aborts_it(session, model):
    model.will(Reply(hang=True), "Next.")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(session.ask, "Hang.")
        await until(lambda: model.requests)
        nursery.cancel_scope.cancel()
    assert await session.ask("Go on.") == "Next."


async def test_a_typed_answer_is_corrected_and_may_be_fenced(session, model):
    model.will('{"total": "many"}', 'Here:\n```json\n{"total": 3}\n```\nAnything else?')
    assert await session.ask("Add.", Sum) == Sum(3)
    assert "$.total" in model.messages("user")[-1]["content"]


async def test_an_answer_that_never_fits_is_an_error(session):
    with pytest.raises(MagentError, match="3 times"):
        await session.ask("Add.", Sum)


async def slowly_allow(approval):
    await trio.sleep(0)
    return "once"


@pytest.mark.parametrize(
    ("policy", "runs"),
    [
        (allow_all, True),
        (slowly_allow, True),
        (None, False),
        (lambda approval: "reject", False),
        (lambda approval: False, False),
        (lambda approval: 1 / 0, False),
    ],
)
async def test_only_a_clear_yes_from_the_policy_runs_a_call(magent, model, project, policy, runs):
    model.will(call("bash", command="touch made"))
    async with magent.session(project, approve=policy) as session:
        await session.ask("Make it.")
    assert (project / "made").exists() == runs


async def test_a_closed_session_can_be_resumed(magent, model, project):
    async with magent.session(project) as first:
        await first.ask("Remember this.")
    with pytest.raises(MagentError, match="closed"):
        first.submit("Hello?")
    async with magent.session(resume=first.id, model="test/other") as again:
        await again.ask("What was it?")
    assert len(model.messages("user")) == 2 and model.requests[-1]["model"] == "other"


async def test_unread_events_are_bounded(session, model, monkeypatch):
    monkeypatch.setattr(submission, "MAX_UNREAD", 2)
    model.will(Reply(list("abcd")))
    unread = session.submit("Talk.")
    assert await unread.text() == "abcd"
    with pytest.raises(MagentError, match="unread"):
        await said(unread)


async def test_each_submission_gets_its_own_events_whatever_order_they_end_in(session, model):
    model.will(Reply("The model's answer.", gate=(gate := threading.Event())))
    slow_command, prompt = session.submit("/skills"), session.submit("Hello.")
    await until(lambda: model.requests)
    gate.set()
    for each in (prompt, slow_command):
        assert await said(each) == await each.text()
