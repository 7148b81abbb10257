from tests.support.definitions import system, tell_facts, tools, write, write_skill
from tests.support.emacs import ert

FILE = "magent-definitions-test"


def test_agents_are_listed_saved_and_chosen(home, model, project):
    write(home / "agent/writer.md", "---\ndescription: Writes é\n---\nWRITER")
    write(home / "agent/broken.md", "---\nmode: all")
    ert(FILE, "agents-are-listed-saved-and-chosen", project)
    assert "WRITER" in system(model)
    assert "You plan" in (project / ".magent/agent/plan.md").read_text()


def test_skills_are_listed_and_described(home, project):
    write_skill(project / ".magent/skills", "tidy")
    ert(FILE, "skills-are-listed-and-described", project)


def test_capabilities_are_explained_and_switched(home, model, project):
    ert(FILE, "capabilities-are-explained-and-switched", project)
    assert ["these skills" in each["content"] for each in model.messages("user")] == [True, False]


def test_the_first_request_with_all_19_tools_is_at_most_12_kb(home, model, project):
    tell_facts(home)
    ert(FILE, "a-plain-prompt-is-sent-from-a-file", project)
    assert len(tools(model)) >= 19 and "- magit-workflow: " in system(model)
    assert len(model.bodies[0]) <= 12_000
