import json
import os
import pty
import subprocess

import pytest

from magent.content.events import ToolChanged
from magent.content.titles import in_words
from magent.tools.catalog import catalog
from tests.support.acp import MAGENT
from tests.support.chat import Chat
from tests.support.definitions import tools
from tests.support.model import call

COLOUR = {"question": "Colour?", "choices": ["Red", "Blue"]}


class Respondent(Chat):
    can_answer = True
    inquiries = ()

    async def inquire(self, inquiry):
        self.inquiries += (inquiry,)
        return ("Blue",)


@pytest.fixture
async def user(runtime, model, project):
    return Respondent(runtime, model, project)


def test_its_schema_is_small():
    spec = catalog()["ask_user"].spec
    assert len(json.dumps([spec.name, spec.description, spec.parameters])) < 500


async def test_it_is_offered_only_where_someone_can_answer(user, client, model, project):
    await user.ask()
    assert "ask_user" in tools(model)
    await client.prompt(await client.new_session(project), "Go.")
    assert "ask_user" not in tools(model)


async def test_a_childs_question_comes_under_its_name(user, model):
    spawn = call("spawn_agent", agent="general", prompt="Child's task.", task_name="painter")
    steps = {False: [spawn, call("wait_agent")], True: [call("ask_user", questions=[COLOUR])]}

    def script(body):
        mine = steps["Child's task." in str(body["messages"][1])]
        return mine.pop(0) if mine else "Done."

    model.script = script
    await user.ask()
    (inquiry,) = user.inquiries
    assert "painter" in inquiry.asker and inquiry.use.title == "Colour?"


@pytest.mark.parametrize(
    "questions", [[], [COLOUR] * 6, [{"question": " "}], [{"question": "?", "choices": ["a"] * 10}]]
)
async def test_a_question_that_cannot_be_answered_is_refused(user, questions):
    result = await user.use("ask_user", questions=questions)
    assert result.error == "invalid_arguments" and not user.inquiries


def test_a_terminal_answers_by_number_or_in_words(home, model, project):
    model.will(call("ask_user", questions=[COLOUR, COLOUR]))
    ours, theirs = pty.openpty()
    os.write(ours, b"2\nGreen\n")
    subprocess.run([MAGENT, "run", "Go."], cwd=project, stdin=theirs, stderr=theirs, timeout=60)
    assert b"2. Blue" in os.read(ours, 10_000)
    assert model.results() == ["Q: Colour?\nA: Blue\nQ: Colour?\nA: Green"]
    subprocess.run([MAGENT, "run", "Go."], cwd=project, stdin=subprocess.DEVNULL, timeout=60)
    assert "ask_user" not in tools(model)


async def test_the_calls_line_in_the_chat_shows_the_question(user):
    await user.use("ask_user", questions=[COLOUR])
    titles = {in_words(event.use) for event in user.events if isinstance(event, ToolChanged)}
    assert titles == {"Ask you: Colour?"}


async def test_choices_may_be_written_as_for_other_agents(user):
    options = ["Red", {"label": "Blue", "description": "Like the sky"}]
    await user.use("ask_user", questions=[{"question": "Colour?", "options": options}])
    assert user.inquiries[0].questions[0].choices == ("Red", "Blue")


async def test_only_a_choice_is_taken_for_its_label(user, project):
    result = await user.use("write_file", path="a.json", content={"label": "Blue", "size": 2})
    assert result.error == "invalid_arguments" and not (project / "a.json").exists()
