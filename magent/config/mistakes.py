"""What is wrong in a settings file, in the words of TOML rather than of the decoder."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterator

from msgspec import inspect

_KINDS = {
    "`str`": "a quoted string",
    "`str | null`": "a quoted string",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
}


def describe(error: Exception, data: bytes, schema: type) -> str:
    """`error` came from decoding `data` as `schema`."""
    text = data.decode("utf-8-sig", "replace")
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as syntax:
        hint = " Text needs double quotes." if "Invalid value" in str(syntax) else ""
        return f"{syntax}.{hint}"  # the line is not quoted, since it may hold a key
    except RecursionError:
        return "it is nested too deeply."
    if mistake := next(_wrong_words(table, inspect.type_info(schema), (), schema), None):
        return mistake
    problem = re.sub("`[^`]*`", lambda kind: _KINDS.get(kind[0], kind[0]), str(error))
    return problem.replace(" - at `$.", " for `") + "."


def _wrong_words(
    value: object, kind: inspect.Type, path: tuple[str, ...], root: type
) -> Iterator[str]:
    """Unknown keys and choices. msgspec names neither their table nor the alternatives."""
    match kind, value:
        case inspect.UnionType(), _:
            for member in kind.types:
                yield from _wrong_words(value, member, path, root)
        case inspect.LiteralType(), str() if value not in kind.values:
            choices = ", ".join(map(json.dumps, kind.values))
            yield f"`{'.'.join(path)}` is {json.dumps(value)}. Use one of {choices}."
        case inspect.VarTupleType(), list(items):
            for item in items:
                yield from _wrong_words(item, kind.item_type, path, root)
        case inspect.DictType(), dict(table):
            for key, item in table.items():
                yield from _wrong_words(item, kind.value_type, (*path, key), root)
        case inspect.StructType(), dict(table):
            fields = {field.encode_name: field.type for field in kind.fields}
            for key, item in table.items():
                if key in fields:
                    yield from _wrong_words(item, fields[key], (*path, key), root)
                elif kind.forbid_unknown_fields:
                    cure = _cure(key, list(fields), root)
                    yield f"`{'.'.join((*path, key))}` is not a setting. {cure}"


def _cure(key: str, known: list[str], root: type) -> str:
    if key in getattr(root, "__struct_fields__", ()):
        return f"Move `{key}` above the first [table]."
    if close := difflib.get_close_matches(key, known, 1):
        return f"Did you mean `{close[0]}`?"
    return f"Remove it, or use one of {', '.join(known)}."
