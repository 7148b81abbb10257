"""Writes synthetic definition files."""

from magent.config.paths import find_paths
from magent.config.scope import find_scope
from magent.config.settings import Settings
from magent.permissions import trust


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_skill(folder, name, body="Do it well.", description="A skill", header=""):
    text = f"---\nname: {name}\ndescription: {description}\n{header}---\n{body}\n"
    return write(folder / name / "SKILL.md", text)


def trust_project(project):
    scope, paths = find_scope(str(project)), find_paths()
    trust.trust(scope, paths, trust.project_files(scope, paths).digest, Settings())


def system(model):
    """The system message of the latest request."""
    return model.messages("system")[0]["content"]


def prompt(model):
    """The latest user message, with its notes."""
    return model.messages("user")[-1]["content"]


def tell_facts(home):
    """Restore the default, which the `home` fixture switches off."""
    config = home / "config.toml"
    config.write_text(config.read_text().replace("project_facts = false\n", ""))


def tools(model):
    return {tool["function"]["name"] for tool in model.requests[-1].get("tools", ())}
