import random
import subprocess

import pytest

from tests.support.definitions import prompt
from tests.support.emacs import ert, needs
from tests.support.model import Reply, call

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def play(home, project, configure):
    needs("agent-shell")
    configure('permissions = { bash = "allow", write = "allow", read = { "*.no" = "deny" } }')
    (project / "a.txt").write_text("old\n")
    return lambda test: ert("magent-chat-display-test", test, project)


def change(project, name):
    (project / name).write_text("old\n")
    subprocess.run(["git", "add", name], cwd=project, check=True)
    (project / name).write_text(f"new {TOKEN}\n")


def test_a_turn_ends_with_its_files_and_reopens_whole(play, model):
    model.will(
        call("edit_file", path="a.txt", old_text="absent", new_text="x", expected_revision="0"),
        call("write_file", path="b.txt", content="brand new\n", expected_revision="absent"),
        call("bash", command="echo OUT_$((1+1)) | tee a.txt"),
        "Changed.",
        "Welcome.",
    )
    play("a-turn-ends-with-its-files-and-reopens-whole")
    assert "Review with" not in str(model.requests)


def test_steering_shows_and_point_follows_to_the_prompt(play, model):
    wait = call("bash", command="touch started; until [ -e go-on ]; do sleep 0.05; done")
    model.will(wait, "A line.\n\n" * 100)
    play("point-follows-in-a-window-that-is-not-selected")


def test_what_came_before_stays_in_sight_while_a_turn_is_drawn(play, model):
    model.will(call("glob", pattern="*.txt"), Reply("Thinking it over", hang=True))
    play("what-came-before-stays-in-sight-while-a-turn-is-drawn")


def test_a_turn_ends_with_the_window_full(play, model):
    model.will(call("bash", command="touch started; until [ -e go-on ]; do sleep 0.05; done"))
    play("a-turn-ends-with-the-window-full")


def test_a_long_chat_is_labelled_as_agent_shell_would(play, model):
    code = "```python\nprint(1)\n```\n"
    model.will("A line.\n\n" * 400, code, call("glob", pattern="*"), code * 200, "Words.\n" * 900)
    play("a-long-chat-is-labelled-as-agent-shell-would")


def test_many_calls_come_in_folded_groups(play, model):
    calls = [("glob", {"pattern": f"p{number}.py"}) for number in range(120)]
    model.will(Reply(calls=calls[:40]), Reply(calls=calls[40:]), "Done.")
    play("many-calls-come-in-folded-groups")


@pytest.mark.parametrize("seed", range(3))
def test_every_remark_is_drawn_however_calls_and_thoughts_are_mixed(play, model, seed):
    chance = random.Random(seed)
    slow = ("bash", {"command": "echo one; sleep 0.2; echo two"})
    for round_ in range(8):
        looks = [("glob", {"pattern": f"{round_}-{n}"}) for n in range(chance.choice([1, 2, 55]))]
        remark = f"Remark {round_}." if round_ % 2 else ""
        calls = [slow] * chance.randrange(2) + looks
        model.will(Reply(remark, calls, chance.choice(["", "Hm."])))
    play("every-remark-is-drawn")


def test_a_long_request_is_read_in_a_buffer(play, project):
    (project / ".magent/agent").mkdir(parents=True)
    lines = "".join(f"Line {number} of the agent.\n" for number in range(5000))
    (project / ".magent/agent/a.md").write_text(f"---\ndescription: Long\n---\n{lines}")
    play("a-long-request-is-read-in-a-buffer")


def test_dwim_keeps_the_problem_with_the_users_words(play, model):
    play("dwim-on-a-problem")
    assert prompt(model).startswith("Why?") and "error: 100% wrong" in prompt(model)


def test_dwim_knows_a_compilation_error(play, model, project):
    (project / "build.log").write_text(
        "a.c:1:1: error: first\na.c:2:1: error: second\n  its detail\na.c:3:1: error: third\n"
    )
    play("dwim-on-a-compilation-error")
    assert "$ cat build.log\na.c:2:1: error: second\n  its detail\n```" in prompt(model)


def test_dwim_sends_the_end_of_output_that_names_no_place(play, model, project):
    (project / "build.log").write_text("early\n" + "noise\n" * 50 + "It broke\n  its detail\n")
    play("dwim-on-a-compilation-error")
    assert "It broke" in prompt(model) and "early" not in prompt(model)


@pytest.mark.parametrize("kind", ["diff", "magit"])
def test_dwim_knows_a_hunk_and_masks_it(play, model, project, kind):
    needs(*{"magit"} & {kind})
    change(project, "a.txt")
    play(f"dwim-on-a-{kind}-hunk")
    assert "A hunk of a.txt" in prompt(model)
    assert "@@ -1 +1 @@\n-old\n+new <masked:token" in prompt(model)


def test_dwim_does_not_quote_a_forbidden_file(play, model, project):
    change(project, "b.no")
    play("dwim-on-a-diff-hunk")
    assert "A hunk of b.no" in prompt(model) and "+new" not in prompt(model)
