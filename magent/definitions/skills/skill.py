"""A skill: instructions in a SKILL.md. The files beside it are read on request, and never run."""

import os
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from magent.content.text import valid_unicode
from magent.definitions.files.arguments import fill_in
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.frontmatter import parse
from magent.definitions.files.tool_names import tool_name
from magent.definitions.skills.capabilities import Capability, capability_in


class Skill(Struct, frozen=True):
    name: str
    description: str
    body: str
    path: str
    tools: tuple[str, ...] = ()  # those that it needs; naming one grants nothing
    requires_project: bool = False
    for_model: bool = True  # whether the model's index lists it
    for_user: bool = True  # whether it has a `$name` command
    capability: Capability | None = None

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    def called_by(self, prompt: str) -> "Skill":
        """With its arguments filled in, if `prompt` is `/$NAME ARGUMENTS` or `/NAME ARGUMENTS`."""
        command, argument, *_ = (*prompt.strip().split(maxsplit=1), "", "")
        if command not in (f"/${self.name}", f"/{self.name}"):
            return self
        return replace(self, body=fill_in(self.body, argument)[0])

    def missing_tools(self, offered: Collection[str]) -> list[str]:
        return [tool for tool in self.tools if tool not in offered]


def read_skill(path: str, data: bytes) -> Skill:
    """The skill in `data`, the contents of `path`. Raises DefinitionError."""
    if path != valid_unicode(path):
        raise DefinitionError("its folder's name is not UTF-8; rename it")
    file = parse(data)
    if not (description := file.text("description")):
        raise DefinitionError("it needs frontmatter with a `description` of when to use it")
    if file.word("type").lower() == "tool":
        raise DefinitionError("`type: tool` is not supported; a skill holds only instructions")
    names = (file.word("name"), os.path.basename(os.path.dirname(path)))
    if not (name := next(filter(is_skill_name, names), None)):
        raise DefinitionError("it needs a `name` of at most 64 letters, digits, _ and -")
    linked = file.words("capability-skills") or (name,)
    return Skill(
        name=name,
        description=" ".join(description.split()),
        body=file.body,
        path=path,
        tools=tuple(map(tool_name, file.words("tools"))),
        requires_project=file.switch("requires-project"),
        for_model=not file.switch("disable-model-invocation"),
        for_user=file.switch("user-invocable", default=True),
        capability=capability_in(file, name, linked, path) if file.switch("capability") else None,
    )


def is_skill_name(name: str) -> bool:
    return len(name) <= 64 and name.replace("-", "").replace("_", "").isalnum()
