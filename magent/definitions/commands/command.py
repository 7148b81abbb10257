"""A slash command that is a Markdown file: a prompt, with places for its arguments."""

import re

from msgspec import Struct

from magent.content.text import one_line
from magent.definitions.files.arguments import fill_in
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.frontmatter import parse
from magent.definitions.files.org import load_prompt

_WIDTH = 120
_SHELL_LINE = r"(?m)(?<!\S)!`[^`\n]+`|^```!"


class MarkdownCommand(Struct, frozen=True):
    description: str
    template: str
    agent: str  # the one that it asks for, or empty
    path: str
    source: bytes

    def prompt(self, argument: str) -> str:
        text, is_placed = fill_in(self.template, argument)
        rest = "" if is_placed else f"Arguments: {argument}"
        note = load_prompt("command-shell-lines") if re.search(_SHELL_LINE, self.template) else ""
        return "\n\n".join(filter(None, (text, rest, note)))


def read_command(path: str, data: bytes) -> MarkdownCommand:
    file = parse(data)
    if not file.body:
        raise DefinitionError("it holds no prompt; write one below the frontmatter")
    description = file.text("description") or file.body.partition("\n")[0].lstrip("# ")
    hint = file.text("argument-hint")
    summary = one_line(description, _WIDTH) + (f" ({one_line(hint, _WIDTH)})" if hint else "")
    return MarkdownCommand(summary, file.body, file.word("agent"), path, data)
