"""The bundled prompts, which are Org files."""

import functools
import re

from magent.config.paths import bundled

_FOR_MAINTAINERS = re.compile(r"^(#\+(?!begin_|end_)\w+:|#( |$)).*\n?", re.M | re.I)
_MACRO = re.compile(r"\{\{\{([\w-]+)\}\}\}")


def load_prompt(name: str, /, **values: str) -> str:
    """`prompts/NAME.org` without keywords and comments, its `{{{macros}}}` filled in once."""
    return _MACRO.sub(lambda macro: values[macro[1]], _source(name))


@functools.cache
def _source(name: str) -> str:
    text = (bundled("prompts") / f"{name}.org").read_text("utf-8")
    return _FOR_MAINTAINERS.sub("", text).strip()
