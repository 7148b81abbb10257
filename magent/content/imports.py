"""The `@path` imports of an instruction file."""

import functools
import re

from magent.content.prose import without_blocks

MAX_HOPS = 5
_MAX_IMPORTS = 100
_CODE_SPAN = re.compile(r"(?<!`)(`+)[^`\n][^\n]*?\1")
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s`])+)")


@functools.lru_cache(64)
def imported_paths(text: str) -> tuple[str, ...]:
    """As they are written. Code is left out, and so is the punctuation that follows a path."""
    prose = _CODE_SPAN.sub(" ", without_blocks(text)) if "@" in text else ""
    paths = (word.rstrip(".,;:!?)").replace("\\ ", " ") for word in _IMPORT.findall(prose))
    return tuple(dict.fromkeys(filter(None, paths)))[:_MAX_IMPORTS]
