"""Markdown without its code, where `@name` and `$1` mean something else.

A whole parser would cost every launch its import, for this one rule.
"""

import re

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})(.*)")


def without_blocks(text: str) -> str:
    """`text` less its fenced code blocks."""
    prose, opening = [], ""
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if opening:
            is_closing = fence and fence[1].startswith(opening) and not fence[2].strip()
            opening = "" if is_closing else opening
        elif fence:
            opening = fence[1]
        else:
            prose.append(line)
    return "\n".join(prose)
