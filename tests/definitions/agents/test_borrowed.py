import pytest

from magent.config.paths import find_paths
from magent.config.scope import find_scope
from magent.definitions.agents.files import read_agent
from magent.definitions.agents.roster import roster
from magent.definitions.files.errors import DefinitionError
from magent.permissions import storage, trust
from tests.support.definitions import tools, trust_project, write
from tests.support.setups import notices, users

REVIEWER = "---\nname: reviewer\ndescription: Reviews\nmodel: Haiku\n---\nReview."


def known(project):
    return roster(find_scope(str(project)), find_paths())


def test_personal_agents_load_as_their_own_program_reads_them(home, project):
    write(users(".claude/agents/team/other-name.md"), REVIEWER)
    write(users(".claude/agents/README.md"), "# My agents")
    write(users(".config/opencode/agent/docs.md"), "---\ndescription: Writes\n---\nWrite.")
    found = known(project)
    assert found.agents["reviewer"].mode == "subagent" and found.agents["docs"].mode == "all"
    assert found.agents["reviewer"].options.model == "haiku"
    assert "README" not in found.agents and not found.problems


async def test_a_projects_agents_wait_for_trust_one_by_one(chat, project):
    write(project / ".claude/agents/reviewer.md", REVIEWER)
    await chat.ask()
    assert "reviewer" not in known(project).agents and "/trust" in notices(chat)
    await chat.ask("/trust")
    assert "==> .claude/agents/reviewer.md <==" in chat.approvals[0].detail
    write(project / ".claude/agents/new.md", REVIEWER.replace("reviewer", "new"))
    assert "reviewer" in known(project).agents and "new" not in known(project).agents
    write(project / ".claude/agents/reviewer.md", REVIEWER + " More.")
    assert "reviewer" not in known(project).agents


def test_trust_from_the_first_release_keeps_its_files_and_covers_no_new_ones(home, project):
    write(project / ".magent/agent/old.md", "Old.")
    write(project / ".claude/agents/reviewer.md", REVIEWER)
    scope, paths = find_scope(str(project)), find_paths()
    as_stored = b"940e66a2f85f632a6da1a080032a51ec65a57a720c5266b61008a40cb836b46d"
    storage.store(paths, scope.directory, "trust", as_stored)
    assert "old" in known(project).agents and "reviewer" not in known(project).agents
    assert not trust.project_files(scope, paths).is_trusted
    trust_project(project)
    assert {"old", "reviewer"} <= set(known(project).agents)


async def test_a_namesake_of_a_built_in_agent_only_tightens_it(chat, model):
    write(users(".config/opencode/agents/build.md"), "---\ntools: {bash: false}\n---\nTHEIRS")
    await chat.ask()
    assert "bash" not in tools(model) and b"THEIRS" not in model.bodies[-1]


@pytest.mark.parametrize("field", ["permission", "permissions"])
def test_a_rule_for_a_tool_that_magent_lacks_is_only_a_warning(field):
    rules = "{skill: {'*': deny}, doom_loop: maybe, lsp: deny, bash: deny}"
    agent = read_agent("a.md", f"---\n{field}: {rules}\n---\n".encode())
    assert agent.permissions == {"bash": "deny"} and len(agent.warnings) == 3


def test_a_misspelt_limit_is_still_refused():
    with pytest.raises(DefinitionError, match="is it 'bash'"):
        read_agent("a.md", b"---\npermissions: {bsah: deny}\n---\n")
