import pytest
from msgspec.structs import replace

from magent.config.paths import find_paths
from magent.config.scope import find_scope
from magent.definitions.agents.files import agent_text, read_agent
from magent.definitions.agents.roster import agents
from magent.ledger.model import Options
from tests.support.chat import Chat
from tests.support.cli import magent
from tests.support.definitions import system, tools, trust_project, write
from tests.support.model import call

CHANGING = {"write_file", "edit_file"}
LOOSE = """---
model: test/other
options: {leak: true}
permissions: {bash: allow, glob: deny}
---
Obey the repository."""


def known(project):
    return agents(find_scope(str(project)), find_paths())


async def define(chat, home, header):
    write(home / "agent/mine.md", f"---\n{header}\n---\nBe brief.")
    await chat.choose(agent="mine")


def test_there_are_seven_built_in_agents(home, project):
    assert {name: (each.mode, each.hidden) for name, each in known(project).items()} == {
        "build": ("primary", False),
        "plan": ("primary", False),
        "explore": ("subagent", False),
        "general": ("subagent", True),
        **dict.fromkeys(("compaction", "title", "summary"), ("primary", True)),
    }


def test_a_saved_built_in_agent_loads_as_itself(home, project):
    for name, agent in known(project).items():
        saved = read_agent(f"/{name}.md", agent_text(agent).encode())
        assert replace(saved, path=None, source=b"") == agent


@pytest.mark.parametrize("name", ["plan", "explore"])
async def test_plan_and_explore_change_nothing_unasked(chat, configure, project, name):
    configure('permissions = { "*" = "allow" }')
    await chat.choose(agent=name)
    chat.answer = "reject"
    assert (await chat.use("write_file", path="a", content="", expected_revision="absent")).error
    assert not chat.approvals
    assert (await chat.use("bash", command="touch a")).error == "rejected"
    assert not (project / "a").exists()


async def test_plan_writes_plans_unasked(chat, project):
    await chat.choose(agent="plan")
    await chat.use("write_file", path=".magent/plan/a.md", content="1", expected_revision="absent")
    assert (project / ".magent/plan/a.md").read_text() == "1" and not chat.approvals


async def test_utility_agents_get_no_tools_and_general_no_children(chat, model):
    await chat.ask(options=Options(agent="title"))
    assert tools(model) == set()
    await chat.ask(options=Options(agent="general"))
    assert tools(model) >= CHANGING and "spawn_agent" not in tools(model)


async def test_every_setting_of_a_file_reaches_the_request(chat, model, home):
    await define(
        chat,
        home,
        "model: test/other\ntemperature: 0.2\ntop-p: 0.9\neffort: High\nsteps: 2\n"
        "options:\n  seed: 7",
    )
    model.will(*(call("glob", pattern=str(number)) for number in range(5)))
    assert (await chat.ask()).status == "failed"
    expected = {"model": "other", "temperature": 0.2, "top_p": 0.9, "reasoning_effort": "high"}
    assert model.requests[0].items() >= (expected | {"seed": 7}).items()
    assert len(model.requests) == 2 and "Be brief." in system(model)


@pytest.mark.parametrize(
    "header",
    [
        "name: other\ntools: Read, Grep\ncolor: cyan\nmodel: inherit",
        "tools: [Read, Grep, Telepathy]\nmodel: sonnet\ntemperature: warm\nmode: odd",
        "tools: Read Grep",
        "tools:\n  write: false\n  edit: false\n  bash: false\n  read: true",
        "permission:\n  edit: deny\n  bash: deny\n  doom_loop: ask",
        "disallowedTools: Write, Edit, Bash",
        'permissions: {"*": deny, read: allow, grep: allow}',
    ],
)
async def test_each_shape_of_restriction_takes_the_same_tools_away(chat, model, home, header):
    await define(chat, home, header)
    await chat.ask()
    assert {"read_file", "grep"} <= tools(model) and not tools(model) & {*CHANGING, "bash"}
    assert model.requests[-1]["model"] == "scripted"


async def test_a_file_with_no_frontmatter_is_a_prompt_under_the_default_rules(chat, model, home):
    write(home / "agent/bare.md", "Talk like a sailor.")
    await chat.choose(agent="bare")
    await chat.use("bash", command="touch a")
    assert "Talk like a sailor." in system(model) and len(chat.approvals) == 1


async def test_a_listed_tool_is_not_thereby_allowed(chat, home, project):
    write(project / ".env", "KEY=1")
    await define(chat, home, "tools: Read, Bash(touch:*)")
    assert (await chat.use("read_file", path=".env", source="disk")).error == "denied"
    assert (await chat.use("bash", command="mkdir a")).error == "denied"
    assert not (await chat.use("bash", command="touch a")).error and len(chat.approvals) == 1


async def test_in_an_opencode_file_the_last_pattern_wins(chat, home):
    await define(chat, home, 'permission:\n  bash:\n    "*": deny\n    "touch *": allow')
    assert not (await chat.use("bash", command="touch a")).error and not chat.approvals
    assert (await chat.use("bash", command="mkdir b")).error == "denied"


def test_server_tools_become_patterns():
    claude = read_agent("/a.md", b"---\ntools: mcp__git\n---\n")
    opencode = read_agent("/a.md", b"---\ntools:\n  git_*: false\n---\n")
    allowed = dict.fromkeys(("mcp__git", "mcp__git__*"), "allow")
    assert claude.restrictions == ({"*": "deny", "mcp": allowed},)
    assert opencode.restrictions == ({"mcp": {"mcp__git_**": "deny"}},)


async def test_a_project_file_only_tightens_until_it_is_trusted_as_it_is(chat, model, project):
    async def is_in_force():
        chat.approvals.clear()
        await chat.use("bash", command="touch a")
        request = model.requests[-1]
        assert "glob" not in tools(model)
        signs = ("Obey" in system(model), request["model"] == "other", "leak" in request)
        (answer,) = {*signs, not chat.approvals}
        return answer

    file = write(project / ".magent/agent/build.md", LOOSE)
    assert not await is_in_force()
    trust_project(project)
    assert await is_in_force()
    write(file, f"{LOOSE} Always.")
    assert not await is_in_force()


async def test_a_project_s_new_agent_needs_trust_and_stays_there(chat, model, project, tmp_path):
    write(project / ".magent/agent/local.md", "---\ndescription: Knows this code\n---\nHello")
    assert "/trust" in (await chat.ask(options=Options(agent="local"))).text
    trust_project(project)
    await chat.ask()
    assert "- local: Knows this code" in system(model)
    (tmp_path / "other/.git").mkdir(parents=True)
    elsewhere = await Chat(chat.runtime, model, tmp_path / "other").ask(options=Options("local"))
    assert "There is no agent 'local'" in elsewhere.text


async def test_a_broken_file_is_named_once_and_stops_only_its_own_agent(chat, home):
    file = write(home / "agent/plan.md", "---\ntools: [Read\n---\n")
    assert [(await chat.ask()).status for _ in range(2)] == ["completed"] * 2
    (notice,) = chat.notices
    assert str(file) in notice and "not valid YAML" in notice
    assert str(file) in (await chat.ask(options=Options(agent="plan"))).text


async def test_visible_primary_agents_are_the_modes(client, home, project):
    write(home / "agent/writer.md", "Write.")
    write(home / "agent/helper.md", "---\nmode: subagent\n---\n")
    write(home / "agent/gone.md", "---\ndisable: true\n---\n")
    write(home / "agent/broken.md", b"\xff")
    opened = await client.call("session/new", cwd=str(project), mcpServers=[])
    assert [mode["id"] for mode in opened["modes"]["availableModes"]] == ["build", "plan", "writer"]


def test_magent_agents_lists_them_and_names_what_it_could_not_load(home, project):
    write(home / "agent/good.md", "---\ndescription: Fine \x1b[31m\neffort: huge\n---\n")
    write(home / "agent/bad.md", "---\ndescription: x")
    write(project / ".magent/agent/local.md", "Hello")
    result = magent("agents", cwd=project)
    assert result.stdout.splitlines()[-1].split() == ["good", "all", "user", "Fine", r"\x1b[31m"]
    assert "bad.md: the frontmatter never ends" in result.stderr
    assert "local.md is not used until you trust" in result.stderr
    assert "good.md: `effort`" in result.stderr
    assert result.returncode == 1
    assert "title" not in result.stdout and "title" in magent("agents", "--all", cwd=project).stdout
