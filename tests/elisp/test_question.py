import pytest

from tests.support.emacs import ert, needs
from tests.support.model import call

COLOUR = {"question": "Colour?", "choices": ["Red", "Blue"]}
PLAN = "# Goal\n\n1. Write `a.txt` for @me"


@pytest.fixture
def play(home, project):
    needs("agent-shell")
    return lambda test: ert("magent-question-test", test, project)


def test_questions_are_answered_by_keys(play, model):
    size = {"question": "Size?", "choices": ["S", "L"]}
    model.will(call("ask_user", questions=[COLOUR, {"question": "Name?"}, size]))
    play("questions-are-answered-by-keys")
    assert model.results() == ["Q: Colour?\nA: Blue\nQ: Name?\nA: Zoë\nQ: Size?\nA: L"]


def test_questions_are_put_off_and_declined(play, model):
    model.will(call("ask_user", questions=[COLOUR]))
    play("questions-are-put-off-and-declined")
    assert "gave no answer" in model.results()[0]


def test_a_question_leaves_the_focus_and_goes_with_an_interrupt(play, model):
    model.will(call("ask_user", questions=[COLOUR]))
    play("a-question-leaves-the-focus-and-goes-with-an-interrupt")
    assert len(model.requests) == 1


def test_a_hidden_question_is_reached_as_the_next_that_waits(play, model):
    model.will(call("ask_user", questions=[COLOUR]))
    play("a-hidden-question-is-reached-as-the-next-that-waits")
    assert model.results() == ["Q: Colour?\nA: Blue"]


def test_a_question_waits_for_a_new_emacs(play, model):
    model.will(call("ask_user", questions=[COLOUR]))
    play("emacs-dies-with-a-question-open")
    play("a-new-emacs-gets-the-question")
    assert model.results() == ["Q: Colour?\nA: Blue"]


def test_a_plan_is_revised_edited_and_built(play, model):
    model.will(PLAN, "1. Just do it", "Built.")
    play("a-plan-is-revised-edited-and-built")
    asked, revised, approved = (message["content"] for message in model.messages("user"))
    assert asked.startswith("Add a file") and "Shorter" in revised
    assert "1. Just do it\nGently" in approved
    assert ["You plan;" in str(request) for request in model.requests][::2] == [True, False]


def test_a_plan_is_built_in_a_new_chat(play, model):
    model.will(PLAN, "Built.")
    play("a-plan-is-built-in-a-new-chat")
    (only,) = model.messages("user")
    assert "1. Write ~a.txt~ for @me" in only["content"]


def test_a_plan_outlives_its_chat(play, model):
    model.will(PLAN, "Built.")
    play("a-plan-outlives-its-chat")
    assert model.messages("assistant")[0]["content"] == PLAN
