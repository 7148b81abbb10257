"""Outside text inside the Markdown that clients draw."""

import re


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing in `text` can end, so none of it is read as markup."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return "\n".join((fence + language, text.removesuffix("\n"), fence))
