"""Reads a shell line with tree-sitter-bash.

That grammar is made for editors, and parts from bash in corners: it takes a backslash and a
newline inside a word for a space, for one. So a line counts as clear only if each word is
literal by a stricter test, and all between the words is blank to bash as well.
"""

import functools
import re

import tree_sitter_bash
import trio
from tree_sitter import Language, Node, Parser

from magent.permissions.shell.commands import KEYWORDS, Command, CommandLine

MAX_LENGTH, MAX_COMMANDS = 32_000, 100
_QUICK_LENGTH = 1_000  # a shorter line is parsed in less time than it takes to change threads

_BASH = Language(tree_sitter_bash.language())
_GROUPS = {"program", "list", "pipeline", "redirected_statement", "subshell", "negated_command"}
_OPERATORS = {"&&", "||", ";", "&", "|", "|&", "(", ")", "!"}
_UNREADABLE = "it holds syntax that Magent cannot check"
_TOO_LONG = "it is too long to check"
_REASONS = {
    "command_substitution": "it holds a substitution",
    "process_substitution": "it holds a substitution",
    "heredoc_redirect": "it holds a here-document",
}

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_QUOTED = re.compile(r"""\\([^\n])|'([^']*)'|"((?:[^"\\$`]|\\[^\n]|\$(?="))*+)\"""")
_LITERAL = re.compile(rf"""(?!#)(?:[^\s'"\\$`*?\[\]{{}}()<>|&;!]|{_QUOTED.pattern})++""")
_WILDCARD = re.compile(r"[*?]")
_BRACES = re.compile(r"([\w./-]*)\{([\w./-]*(?:,[\w./-]*)+)\}([\w./-]*)", re.A)  # a/{b,c}.py
_EXIT_STATUS = re.compile(r"(?<![\\$])\$(\?|\{PIPESTATUS\[\d\]\})")
_OTHER_FOLDER = re.compile(r"~[-+\d]")  # such as ~-, the one before the last `cd`
_ESCAPED_IN_QUOTES = re.compile(r'\\([$`"\\])')
_HARMLESS_REDIRECTION = re.compile(r"[12]?>&[12]|[12&]?>>? */dev/null")
_ENDS_IN_A_NUMBER = re.compile(r"(^|\s)\d+$")
_SEQUENCE = re.compile(rb"[ \t]*(&&|;|\n)")
_BETWEEN_WORDS = re.compile(rb"(?:[ \t](?:\\\n)?)+")
_BETWEEN_COMMANDS = re.compile(rb"(?:[ \t](?:\\\n)?|\n)*")


async def parse(text: str) -> CommandLine:
    if len(text) < _QUICK_LENGTH:
        return parse_line(text)
    return await trio.to_thread.run_sync(parse_line, text)


def syntax_tree(source: bytes) -> Node:
    return Parser(_BASH).parse(source).root_node


@functools.lru_cache(64)  # a call's line is asked about more than once
def parse_line(text: str) -> CommandLine:
    if len(text) > MAX_LENGTH:
        return CommandLine(text, (), unclear=_TOO_LONG)
    reader = _Reader(text.encode())
    if _CONTROL.search(text) or not reader.commands:
        reader.doubts.append(_UNREADABLE)
    if len(reader.commands) > MAX_COMMANDS:
        reader.doubts.append(_TOO_LONG)
    known = (doubt for doubt in reader.doubts if doubt in _REASONS.values())
    unclear = next(known, reader.doubts[0]) if reader.doubts else None
    commands = tuple(reader.commands[:MAX_COMMANDS])
    return CommandLine(text, commands, tuple(reader.inputs), unclear, reader.begins_plainly)


class _Reader:
    """Finds every command, however deeply it is nested, and notes each reason for doubt."""

    def __init__(self, source: bytes) -> None:
        self.commands: list[Command] = []
        self.inputs: list[str] = []
        self.doubts: list[str] = []
        self.begins_plainly = False
        self._source = source
        root = syntax_tree(source)
        self._expect(not root.has_error)
        self._expect(not (source[: root.start_byte] + source[root.end_byte :]).strip(b" \t\n"))
        pending = [(root, True, False)]
        while pending:
            node, is_statement, is_piped = pending.pop()
            if node.type == "command":
                self._command(node, is_piped)
            elif is_statement:
                self._statement(node)
            elif node.type in _REASONS:
                self.doubts.append(_REASONS[node.type])
            pending += [
                (child, node.type in _GROUPS, is_piped or (node.type == "pipeline" and index > 0))
                for index, child in reversed(list(enumerate(node.children)))
            ]

    def _statement(self, node: Node) -> None:
        if node.type == "file_redirect":
            self._redirection(node)
        elif node.type in _GROUPS:
            is_one_command = node.type in ("redirected_statement", "negated_command")
            self._check_gaps(node, _BETWEEN_WORDS if is_one_command else _BETWEEN_COMMANDS)
        elif node.type == "comment":
            self._expect(self._source[: node.start_byte][-1:] in b" \t\n")
        elif node.type == "&":
            self.begins_plainly = False
        elif node.type not in _OPERATORS:
            self.doubts.append(_REASONS.get(node.type, _UNREADABLE))

    def _command(self, node: Node, is_piped: bool) -> None:
        self._check_gaps(node, _BETWEEN_WORDS)
        words: list[str] = []
        wildcards = []
        for child in node.children:
            text = self._text(child)
            if child.type == "file_redirect":
                self._redirection(child)
            elif words[:1] == ["echo"] and _LITERAL.fullmatch(_EXIT_STATUS.sub("0", text)):
                words.append(_QUOTED.sub(_unquoted, text))
            elif words and (braces := _BRACES.fullmatch(text)):
                choices = (braces[1] + choice + braces[3] for choice in braces[2].split(","))
                words += filter(None, choices)
            elif words and _is_plain_wildcard(text):
                wildcards.append(len(words))
                words.append(_QUOTED.sub(_unquoted, text))
            else:
                words.append(self._word(child))
        if not self.commands:
            before, after = self._source[: node.start_byte], self._source[node.end_byte :]
            self.begins_plainly = not before.strip() and bool(_SEQUENCE.match(after))
        if words:
            self._expect(words[0] not in KEYWORDS and words[:2] != ["cd", "-"])
            self.commands.append(Command(tuple(words), tuple(wildcards), is_piped))

    def _redirection(self, node: Node) -> None:
        if [child.type for child in node.children[:-1]] == ["<"]:
            self._expect(b"\n" not in self._source[node.start_byte : node.end_byte])
            self.inputs.append(self._word(node.children[-1]))
        elif not _HARMLESS_REDIRECTION.fullmatch(self._text(node)):
            self.doubts.append("it redirects to a file")

    def _word(self, node: Node) -> str:
        if not _LITERAL.fullmatch(text := self._text(node)) or _OTHER_FOLDER.match(text):
            self.doubts.append("it holds a variable or a wildcard")
        return _QUOTED.sub(_unquoted, text)

    def _check_gaps(self, node: Node, blank: re.Pattern[bytes]) -> None:
        for left, right in zip(node.children, node.children[1:], strict=False):
            gap = self._source[left.end_byte : right.start_byte]
            is_joined = not gap and self._text(right).startswith(("<", ">", "&>"))
            if is_joined:  # to bash, the 2 in `2>&1` is no argument
                self._expect(not _ENDS_IN_A_NUMBER.search(self._text(left)[-20:]))
            else:
                self._expect(bool(blank.fullmatch(gap)))

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _expect(self, condition: bool) -> None:
        if not condition:
            self.doubts.append(_UNREADABLE)


def _is_plain_wildcard(text: str) -> bool:
    """Whether it is literal but for `*` and `?`, and none of those is quoted."""
    return (
        bool(_WILDCARD.search(text) and _LITERAL.fullmatch(_WILDCARD.sub("x", text)))
        and not text.startswith("~")
        and not any(_WILDCARD.search(quoted[0]) for quoted in _QUOTED.finditer(text))
    )


def _unquoted(match: re.Match[str]) -> str:
    return match[1] or match[2] or _ESCAPED_IN_QUOTES.sub(r"\1", match[3] or "")
