import re

import pytest

from magent.config.paths import bundled
from magent.definitions.skills.skill import read_skill
from tests.support.emacs import ert, needs

FILES = {file.parent.name: file for file in sorted(bundled("skills").glob("*/SKILL.md"))}


@pytest.mark.parametrize("name", [name for name in FILES if name != "skill-creator"])
def test_its_elisp_does_what_it_says(home, project, name):
    if name == "magit-workflow":
        needs("magit")
    ert("magent-bundled-skills-test", name, project, SKILL=str(FILES[name]))


def test_the_example_in_skill_creator_loads():
    text = FILES["skill-creator"].read_text()
    skill, triggers = re.findall(r"^```\w+\n(.*?)^```", text, re.S | re.M)
    loaded = read_skill("/a/SKILL.md", skill.replace("\n---\n", f"\n{triggers}---\n").encode())
    assert (loaded.name, loaded.capability.files) == ("release-notes", ("CHANGELOG.md",))
