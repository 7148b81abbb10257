import pytest

from tests.support.definitions import write


@pytest.fixture
def agent_file(home):
    """Define a personal agent by the lines of its frontmatter. Its prompt is "Be NAME."."""

    def define(name, *lines):
        write(home / f"agent/{name}.md", "\n".join(("---", *lines, "---", f"Be {name}.")))

    return define
