import subprocess

import pytest

from magent.workspace.local import LocalWorkspace
from magent.workspace.mirror.copying import copy_definitions
from tests.support.acp import MAGENT
from tests.support.definitions import system, trust_project, write, write_skill
from tests.support.setups import notices, users

TOKEN = "ghp_" + "a1B2c3" * 6


@pytest.mark.parametrize(
    "file", [".claude/CLAUDE.md", ".codex/AGENTS.md", ".config/opencode/AGENTS.md"]
)
async def test_another_agents_personal_file_is_sent_and_named_once(chat, model, project, file):
    write(users(file), "PERSONAL")
    write(project / "AGENTS.md", "PROJECT")
    await chat.ask()
    await chat.ask()
    assert system(model).index("PERSONAL") < system(model).index("PROJECT")
    assert notices(chat).count(str(users(file))) == 1


async def test_magents_own_personal_file_takes_the_place_of_theirs(chat, model, home):
    write(users(".claude/CLAUDE.md"), "THEIRS")
    write(home / "AGENTS.md", "OWN @style.md @config.toml")
    write(home / "style.md", "STYLE")
    await chat.ask()
    assert "OWN" in system(model) and "STYLE" in system(model)
    assert "THEIRS" not in system(model) and "base_url" not in system(model)


async def test_a_variable_moves_another_agents_home(chat, model, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    write(tmp_path / "codex/AGENTS.md", "USUAL")
    write(tmp_path / "codex/AGENTS.override.md", "OVERRIDE")
    await chat.ask()
    assert "OVERRIDE" in system(model) and "USUAL" not in system(model)


async def test_imports_are_followed_once_each_and_not_in_code(chat, model, project):
    text = "See @docs/a.md. Ask @nobody, me@docs/no.md, `see @docs/no.md`\n```\n@docs/no.md\n```"
    write(project / "CLAUDE.md", text)
    write(project / "docs/a.md", "FIRST @b\\ c.md @../CLAUDE.md")
    write(project / "docs/b c.md", f"SECOND @a.md {TOKEN}")
    write(project / "docs/no.md", "NEVER")
    await chat.ask()
    assert [system(model).count(word) for word in ("FIRST", "SECOND", "Ask @", "NEVER")] == [
        1,
        1,
        1,
        0,
    ]
    assert TOKEN not in system(model) and not notices(chat)


async def test_a_projects_imports_stay_inside_it_and_under_the_rules(chat, model, project):
    outside = write(users("notes.md"), "SECRET")
    write(project / ".env", "SECRET")
    (project / "link.md").symlink_to(write(users("other.md"), "SECRET"))
    write(project / "AGENTS.md", f"@~/notes.md @{outside} @../user/notes.md @link.md @.env")
    await chat.ask()
    assert b"SECRET" not in model.bodies[-1]
    assert "outside the project" in notices(chat) and "withhold" in notices(chat)


async def test_a_personal_file_reaches_only_its_own_folder(chat, model):
    write(users(".claude/CLAUDE.md"), "@rules/a.md @~/.claude/b.md @~/c.md @.credentials.json")
    write(users(".claude/rules/a.md"), "FIRST")
    write(users(".claude/b.md"), "SECOND")
    write(users("c.md"), "SECRET")
    write(users(".claude/.credentials.json"), "SECRET")
    await chat.ask()
    assert "FIRST" in system(model) and "SECOND" in system(model)
    assert b"SECRET" not in model.bodies[-1]


async def test_nested_instructions_bring_their_imports(chat, model, project):
    write(project / "sub/AGENTS.md", "@../docs/sub.md")
    write(project / "docs/sub.md", "IMPORTED")
    for _ in range(2):
        await chat.use("glob", pattern="*.txt", path="sub")
    assert model.bodies[-1].count(b"IMPORTED") == 1


async def test_claude_codes_other_files_at_the_root_are_read(chat, model, project):
    write(project / ".claude/CLAUDE.md", "SHARED")
    write(project / "CLAUDE.local.md", "LOCAL")
    await chat.ask()
    assert "SHARED" in system(model) and "LOCAL" in system(model)


async def test_a_mirror_holds_the_imports_and_the_other_agents_files(project, tmp_path):
    wanted = ["docs/a.md", "docs/b.md", ".mcp.json", ".claude/agents/x.md", ".claude/commands/y.md"]
    for name in wanted:
        write(project / name, "@b.md")
    write(tmp_path / "outside.md", "no")
    write(project / "AGENTS.md", "@docs/a.md @../outside.md @nobody @docs")
    await copy_definitions(LocalWorkspace(str(project), None), ["AGENTS.md"], tmp_path / "m/root")
    files = (path for path in (tmp_path / "m").rglob("*") if path.is_file())
    assert {str(f.relative_to(tmp_path / "m/root")) for f in files} == {"AGENTS.md", *wanted}


def test_a_start_in_a_subfolder_names_it_and_loads_its_instructions(home, model, project):
    write(project / "pkgs/web/AGENTS.md", "WEB")
    subprocess.run([MAGENT, "run", "Test."], cwd=project / "pkgs/web", check=True, timeout=60)
    assert f"started in {project}/pkgs/web" in system(model) and "WEB" in system(model)
    subprocess.run([MAGENT, "run", "--continue", "More."], cwd=project, check=True, timeout=60)
    assert model.requests[0]["messages"][0] == model.requests[1]["messages"][0]


async def test_context_shows_each_source_and_one_setting_turns_them_off(
    chat, model, project, configure
):
    write(project / "AGENTS.md", "@docs/a.md")
    sources = [
        write(users(".claude/CLAUDE.md"), "THEIRS"),
        write(project / "docs/a.md", "THEIRS"),
        write(users(".claude/commands/ship.md"), "THEIRS").parent,
        write(project / ".claude/agents/a.md", "---\nname: a\ndescription: THEIRS\n---\n").parent,
        write_skill(users(".claude/skills"), "one", description="THEIRS").parents[1],
        write(
            project / ".mcp.json", '{"mcpServers": {"s": {"command": "x", "disabled": true}}}'
        ).name,
    ]
    trust_project(project)
    shown = (await chat.ask("/context")).text
    assert [source for source in sources if str(source) not in shown] == []
    configure("use_other_agents_files = false")
    shown = (await chat.ask("/context")).text
    assert [source for source in sources if str(source) in shown] == []
    await chat.ask("/ship")
    assert b"THEIRS" not in model.bodies[-1]
