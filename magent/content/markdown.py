"""Outside text inside the Markdown that clients draw."""

import re


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in `text` can end, so none of it is read as markup."""
    fence = fence_for(text)
    return "\n".join((fence + language, text.removesuffix("\n"), fence))


def fenced_parts(text: str, size: int, language: str = "") -> list[str]:
    """Code blocks of about `size` characters, cut between lines where that is possible."""
    parts = re.findall(rf".{{1,{size}}}(?:\n|\Z)|.{{{size}}}", text, re.S)
    return [fenced(part, language) for part in parts]


def fence_for(text: str, shortest: int = 3) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def literal(text: str) -> str:
    """One line, in a code span if any of it could be read as markup."""
    if not re.search(r"[\[`*~<\\]|(?<![^\W_])_|_(?![^\W_])", text):
        return text
    ticks = fence_for(text, 1)
    return f"`{text}`" if ticks == "`" else f"{ticks} {text} {ticks}"
