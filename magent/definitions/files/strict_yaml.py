"""The frontmatter values that need a real YAML parser."""

import re
from typing import Any

import yaml

from magent.definitions.files.errors import DefinitionError

# Patterns such as `*` and `*.env` are often left unquoted, which YAML would take for aliases.
_BARE_PATTERN = re.compile(r"(^[ \t]*|[{,] *)(\*[^\s:,{}\"']*)(?=:\s)|(^ *- +)(\*\S+)$", re.M)
_BARE_ITEM = re.compile(r"([\[,]\s*)(\*[^\s,\]\"']*)(?=\s*[,\]])")
_INDENT = re.compile(r"^[ \t]+", re.M)


class _Loader(yaml.SafeLoader):
    """Refuses aliases, which can swell without bound, and repeated keys, which would be lost."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise ValueError("put quotes around a value that starts with *")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise ValueError("a key is given twice")
        return mapping


def load_value(key: str, source: str) -> Any:
    """The value that `source`, the text after the colon of `key`, holds."""
    source = _INDENT.sub(lambda indent: indent[0].expandtabs(4), source.lstrip(" \t"))
    if source.startswith("["):
        source = _BARE_ITEM.sub(r'\1"\2"', source)
    source = _BARE_PATTERN.sub(r'\1\3"\2\4"', source)
    try:
        ((_, value),) = yaml.load(f"value: {source}\n", _Loader).items()
    except Exception as error:  # bad dates, tags and nesting each raise a type of their own
        problem = getattr(error, "problem", None) or error
        raise DefinitionError(f"`{key}` is not valid YAML ({problem})") from None
    return value
