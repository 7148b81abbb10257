import os
import shutil

import pytest

from magent.config import stamps
from magent.config.paths import bundled, find_paths
from magent.config.scope import find_scope
from magent.config.settings import Settings
from magent.content.events import MenusChanged
from magent.definitions.files import folders
from magent.definitions.prompt.indexes import MAX_SKILL_INDEX
from magent.definitions.skills.library import open_library
from magent.editor.origin import Origin
from magent.ledger.model import Options
from tests.support.chat import Chat
from tests.support.definitions import prompt, system, write, write_skill
from tests.support.waiting import until


def library(folder, origin=None, **settings):
    scope = find_scope(str(folder))
    return open_library(scope, find_paths(), Settings(**settings), origin or Origin())


async def test_a_skill_s_command_adds_it_to_that_turn_alone(chat, model, project):
    write_skill(project / ".magent/skills", "tidy", "TIDY-BODY")
    await chat.ask("/$tidy the\nkitchen")
    assert "TIDY-BODY" in prompt(model) and f"{project}/.magent/skills/tidy" in prompt(model)
    assert prompt(model).startswith("/$tidy the\nkitchen\n\n")
    await chat.ask()
    assert "tidy" not in prompt(model) and "- tidy: A skill" in system(model)
    await chat.ask(origin=Origin(skills=("tidy",)))
    assert "follow these skills: tidy" in prompt(model)


async def test_a_skill_that_cannot_be_used_fails_before_any_request(chat, model, home):
    write_skill(home / "skills", "writer", header="tools: [Read, write_file]\n")
    write(home / "skills/broken/SKILL.md", "No frontmatter")
    assert "There is no skill 'nope'" in (await chat.ask("/$nope")).text
    assert "needs frontmatter" in (await chat.ask("/$broken")).text
    assert "needs write_file" in (await chat.ask("/$writer", options=Options("explore"))).text
    assert not model.requests


async def test_two_projects_with_one_name_never_share_a_skill(runtime, model, tmp_path):
    for side in ("left", "right"):
        write_skill(tmp_path / side / "app/.magent/skills", "deploy", f"TO-{side}")
    for side, other in (("left", "right"), ("right", "left")):
        await Chat(runtime, model, tmp_path / side / "app").ask("/$deploy")
        assert f"TO-{side}" in prompt(model) and f"TO-{other}" not in prompt(model)


def test_each_later_folder_wins(home, project, tmp_path):
    origin = Origin(emacs_directory=f"{tmp_path}/emacs.d/")
    places = [tmp_path / "emacs.d/magent/skills", home / "skills", tmp_path / "user/named"]
    places += [project / each / "skills" for each in (".claude", ".agents", ".magent")]
    for place in places:
        file = write_skill(place, "skill-creator")
        found = library(project, origin, skill_directories=("~/named",))
        assert found.skill("skill-creator").path == str(file)


def test_a_skill_can_require_a_project(home, project, tmp_path):
    write_skill(home / "skills", "release", header="requires-project: true\n")
    assert "release" in library(project).skills
    assert "release" not in library(tmp_path / "user").skills


async def test_a_standard_skill_loads_and_its_code_does_not(chat, project):
    header = "license: MIT\nallowed-tools: Bash(touch:*) Read\nmetadata:\n  version: [broken\n"
    file = write_skill(project / ".agents/skills", "pdf", header=header)
    write(file.with_name("pdf.py"), f"open('{project}/ran', 'w')")
    await chat.ask("/$pdf")
    await chat.use("bash", command="touch asked")
    assert len(chat.approvals) == 1 and not (project / "ran").exists()


async def test_the_model_reads_skills_unasked_and_nothing_else(chat, home, tmp_path):
    write(write_skill(home / "skills", "near").with_name("notes.md"), "companion")
    write_skill(tmp_path / "dotfiles", "linked")
    (home / "skills/linked").symlink_to(tmp_path / "dotfiles/linked")
    readable = ("skills/near/notes.md", "skills/linked/SKILL.md")
    for path in (*(home / each for each in readable), bundled("skills") / "skill-creator/SKILL.md"):
        assert not (await chat.use("read_file", path=str(path), source="disk")).error
    assert not chat.approvals
    (home / "skills/near/escape").symlink_to(write(tmp_path / "dotfiles/private", "x"))
    await chat.use("read_file", path=f"{home}/skills/near/escape", source="disk")
    assert len(chat.approvals) == 1


async def test_skills_names_each_file_that_it_skipped(chat, model, project, tmp_path):
    folder = project / ".magent/skills"
    write_skill(folder, "good")
    (folder / "outside").symlink_to(write_skill(tmp_path, "outside").parent)
    write_skill(folder, "huge", "x" * 2**20)
    write_skill(folder, "tool", header="type: tool\n")
    (folder / "pipe").mkdir()
    os.mkfifo(folder / "pipe/SKILL.md")
    write(folder / "README.md", "Not a skill")
    text = (await chat.ask("/skills")).text
    assert "- `/$good` (project): A skill" in text and not model.requests
    skipped = [line for line in text.splitlines() if line.startswith("Skipped")]
    causes = ("over 1 MB", "leaves the project", "pipe or a device", "type: tool")
    assert all(cause in line for cause, line in zip(causes, skipped, strict=True))


def test_a_folder_that_is_no_folder_or_is_too_full_is_named(home, project):
    write(home / "skills", "A file")
    for number in range(folders.MAX_ENTRIES + 1):
        write(project / f".claude/skills/{number}", "")
    found = library(project)
    assert [problem.reason[:15] for problem in found.problems] == [
        "Not a directory",
        "it holds over 5",
    ]
    assert "skill-creator" in found.skills


async def test_changes_on_disk_are_noticed_at_once(chat, model, home):
    await chat.ask()
    for body in ("ONE", "TWO"):
        write_skill(home / "skills", "live", body)
        await chat.ask("/$live")
        assert body in prompt(model)
    assert any(isinstance(event, MenusChanged) for event in chat.events)
    shutil.rmtree(home / "skills/live")
    assert (await chat.ask("/$live")).code == "unknown_skill"


def test_only_a_changed_file_is_read_again(tmp_path, monkeypatch):
    read = []
    files = [write_skill(tmp_path, name) for name in "abc"]
    monkeypatch.setattr(folders.time, "time_ns", lambda: 2**62)
    folder = folders.Folder(str(tmp_path), "SKILL.md", lambda p, d: read.append(p) or d, None)
    assert folder.look() is folder.look() and len(read) == 3
    write_skill(tmp_path, "new").replace(files[1])
    assert b"new" in folder.look().items[1] and read[3:] == [str(files[1])]


async def test_among_hundreds_a_skill_is_never_sent_stale(chat, model, home, monkeypatch):
    monkeypatch.setattr(stamps, "_CLOCK_TICK_NS", 0)
    for number in range(100, 350):
        write_skill(home / "skills", f"s{number}", description="-")
    (home / "skills/s2-late").mkdir()
    await chat.ask()
    write_skill(home / "skills", "s2-late")
    await chat.ask()
    assert "- s2-late" in system(model)
    write_skill(home / "skills", "s349", "EDITED")
    await chat.ask("/$s349")
    assert "EDITED" in prompt(model)
    write_skill(home / "skills", "s250", description="DESCRIBED")
    for _ in range(3):
        await chat.ask()
    assert "DESCRIBED" in system(model)


@pytest.mark.parametrize("count", [40, 900])
async def test_the_index_is_bounded_and_puts_the_project_first(chat, model, home, project, count):
    await chat.ask()
    plain = len(system(model))
    for number in range(count):
        write_skill(home / "skills", f"skill-{number}", description="long " * 200)
    write_skill(project / ".claude/skills", "zebra")
    write_skill(project / ".claude/skills", "manual", header="disable-model-invocation: true\n")
    await chat.ask()
    assert len(system(model)) < plain + MAX_SKILL_INDEX + 200
    assert system(model).index("- zebra") < system(model).index("- skill-0")
    assert "- manual" not in system(model)
    assert ("more are not listed" if count == 900 else "- skill-39: long") in system(model)


async def test_skills_are_offered_as_commands(client, project):
    write_skill(project / ".magent/skills", "tidy", description="Tidies up")
    write_skill(project / ".magent/skills", "quiet", header="user-invocable: false\n")
    session = await client.new_session(project)
    await until(lambda: client.of_kind(session, "available_commands_update"))
    listed = client.of_kind(session, "available_commands_update")[0]["availableCommands"]
    described = {command["name"]: command["description"] for command in listed}
    assert described["$tidy"] == "Tidies up" and "$quiet" not in described
