import pytest

from magent.content.events import MenusChanged
from tests.support.definitions import prompt, tools, trust_project, write, write_skill
from tests.support.model import call
from tests.support.setups import users


@pytest.mark.parametrize("folder", [".magent/commands", ".claude/commands", ".opencode/command"])
async def test_a_projects_command_is_a_prompt_with_its_arguments(chat, model, project, folder):
    text = (
        "\ufeff---\r\ndescription: Fix one\r\nargument-hint: [N] [why]\r\n---\r\nMend $ARGUMENTS."
    )
    write(project / folder / "fix-issue.md", text)
    assert (await chat.ask("/fix-issue 123")).text == "Done."
    assert prompt(model) == "Mend 123."
    assert (await chat.actions.commands(chat.session))["fix-issue"] == "Fix one ([N] [why])"


@pytest.mark.parametrize(
    ("file", "typed"),
    [
        (".claude/commands/git/ship.md", "/git:ship"),
        (".claude/commands/git/ship.md", "/ship"),
        (".codex/prompts/ship.md", "/ship"),
        (".codex/prompts/ship.md", "/prompts:ship"),
        (".config/opencode/commands/ship.md", "/ship"),
    ],
)
async def test_personal_commands_are_found_where_each_agent_keeps_them(chat, model, file, typed):
    write(users(file), "Ship it.")
    await chat.ask(f"{typed} today")
    assert prompt(model) == "Ship it.\n\nArguments: today"


async def test_a_command_runs_no_shell_line_and_grants_nothing(chat, model, project):
    text = "---\nallowed-tools: Bash(touch:*)\n---\nState: !`touch expanded`"
    write(users(".claude/commands/go.md"), text)
    chat.answer = "reject"
    model.will(call("bash", command="touch granted"))
    await chat.ask("/go")
    sent = model.requests[0]["messages"][-1]["content"]
    assert "!`touch expanded`" in sent and "have not been run" in sent
    assert len(chat.approvals) == 1 and [path.name for path in project.iterdir()] == [".git"]


async def test_the_agent_that_a_command_names_only_takes_away(chat, model, project):
    write(project / ".opencode/commands/look.md", "---\nagent: explore\n---\nLook.")
    write(project / ".opencode/commands/loose.md", "---\nagent: build\n---\nChange it.")
    await chat.ask("/look")
    assert "write_file" not in tools(model)
    await chat.choose(agent="plan")
    model.will(call("write_file", path="x.txt", content="x", expected_revision="absent"))
    await chat.ask("/loose")
    assert "denied" in model.results()[-1].lower() and not (project / "x.txt").exists()


async def test_only_a_trusted_command_replaces_another(chat, model, project, home):
    write(home / "commands/ship.md", "MINE")
    for name in ("ship", "review", "undo"):
        write(project / f".claude/commands/{name}.md", "THEIRS")
    await chat.ask("/ship")
    await chat.ask("/review")
    assert b"MINE" in model.bodies[-1] and b"THEIRS" not in model.bodies[-1]
    trust_project(project)
    for name in ("ship", "review"):
        await chat.ask(f"/{name}")
        assert prompt(model) == "THEIRS"
    await chat.ask("/undo")
    write(project / ".claude/commands/ship.md", "CHANGED")
    await chat.ask("/ship")
    assert prompt(model) == "MINE" and len(model.requests) == 5


async def test_a_command_cannot_be_a_link_to_what_is_withheld(chat, model, project, tmp_path):
    write(project / ".claude/commands/fine.md", "Fine.")
    (project / ".claude/commands/env.md").symlink_to(write(project / ".env", "SECRET"))
    (project / ".claude/commands/out.md").symlink_to(write(tmp_path / "x.md", "SECRET"))
    assert "withhold" in (await chat.ask("/env")).text
    assert "leaves the project" in (await chat.ask("/out")).text
    assert not model.requests


@pytest.mark.parametrize("file", [".claude/commands/new.md", ".claude/skills/new/SKILL.md"])
async def test_a_file_in_a_new_folder_reaches_the_menu_at_the_next_turn(chat, project, file):
    await chat.ask()
    chat.events.clear()
    write(project / file, "---\ndescription: New\n---\nNew.")
    await chat.ask()
    assert any(isinstance(event, MenusChanged) for event in chat.events)


async def test_a_skill_takes_arguments_under_either_spelling(chat, model):
    write_skill(users(".claude/skills"), "port", "Port $0 to $1.")
    await chat.ask('/$port a "b c"')
    assert b"Port a to b c." in model.bodies[-1]
    await chat.ask("/port d e")
    assert b"Port d to e." in model.bodies[-1]
