import json

import pytest

from tests.support.definitions import tell_facts, write, write_skill
from tests.support.model import Reply, call
from tests.support.wires import refused

SUMMARY = "Nothing of note."
OVERFLOW = "This model's maximum context length is 1000 tokens."


@pytest.fixture(autouse=True)
def with_facts(home):
    tell_facts(home)


async def test_a_skill_is_sent_once_and_named_for_each_turn_that_chose_it(chat, model, project):
    write_skill(project / ".agents/skills", "sweep", "Sweep well.")
    for skills in ((), ("sweep",), (), ("sweep",)):
        await chat.ask(skills=skills)
    prompts = [message["content"] for message in model.messages("user")]
    assert ["Sweep well." in prompt for prompt in prompts] == [False, True, False, False]
    assert ["For this request only" in prompt for prompt in prompts] == [False, True, False, True]
    assert all(model.bodies[-1].startswith(body[:-2]) for body in model.bodies)


async def test_a_skill_and_the_facts_return_after_compact(chat, model, project):
    write_skill(project / ".agents/skills", "sweep", "Sweep well.")
    model.will("Done.", SUMMARY)
    await chat.ask(skills=("sweep",))
    await chat.ask("/compact")
    await chat.ask(skills=("sweep",))
    sent = json.dumps(model.messages())
    assert sent.count("Sweep well.") == sent.count("Today is") == sent.count("System: ") == 1


async def test_the_plan_jobs_and_instructions_survive_a_compaction_in_a_turn(chat, model, project):
    write(project / "sub/AGENTS.md", "Use tabs here.")
    write(project / "sub/a.txt", "a long line\n" * 150)
    write(project / "b.txt", "a line of the file, forty-nine characters in all\n" * 150)
    model.will(
        call("update_plan", plan=[{"step": "Mend the roof", "status": "in_progress"}]),
        call("bash", command="sleep 60", background=True),
        call("read_file", path="sub/a.txt", source="disk"),
        call("read_file", path="b.txt", source="disk"),
        refused(OVERFLOW),
        Reply(SUMMARY),
    )
    assert (await chat.ask()).status == "completed"
    sent = json.dumps(model.messages())
    assert SUMMARY in sent and not model.results()
    for text in ("in_progress: Mend the roof", "job-1, running: sleep 60", "Use tabs here."):
        assert sent.count(text) == 1
