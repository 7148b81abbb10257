"""What is wrong in a settings file, in the words of TOML rather than of the decoder."""

import difflib
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect

_KINDS = {
    "str": "a quoted string",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def describe(error: Exception, data: bytes, schema: type) -> str:
    """`error` came from decoding `data` as `schema`."""
    try:
        table = tomllib.loads(text := data.decode("utf-8-sig"))
    except UnicodeDecodeError as undecodable:
        line = undecodable.object.count(b"\n", 0, undecodable.start) + 1
        return f"line {line} is not UTF-8. Save the file as UTF-8."
    except tomllib.TOMLDecodeError as syntax:
        # The line is not quoted, since it may hold a key.
        return f"{syntax}. {_syntax_cure(str(syntax), text)}".strip()
    except RecursionError:
        return "it is nested too deeply."
    mistakes = _mistakes(table, inspect.type_info(schema), (), schema)
    return next(mistakes, f"{error}.".replace("`$.", "`"))


def _syntax_cure(complaint: str, text: str) -> str:
    """Text from a web page has no-break spaces and curly quotes, which look right."""
    if place := re.search(r"line (\d+), column (\d+)", complaint):
        found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
        if not found.isascii() and not found.isalnum():
            return f"Replace the {unicodedata.name(found, 'character').lower()} there."
    return "Text needs double quotes." if "Invalid value" in complaint else ""


def _mistakes(
    value: object, kind: inspect.Type, path: tuple[str, ...], root: type
) -> Iterator[str]:
    """The innermost first. msgspec names neither a mistake's table nor the alternatives."""
    match kind, value:
        case inspect.UnionType(), _:
            for member in kind.types:
                yield from _mistakes(value, member, path, root)
        case inspect.LiteralType(), str() if value not in kind.values:
            choices = ", ".join(map(json.dumps, kind.values))
            yield f"`{'.'.join(path)}` is {json.dumps(value)}. Use one of {choices}."
        case inspect.VarTupleType(), list(items):
            for item in items:
                yield from _mistakes(item, kind.item_type, path, root)
        case inspect.DictType(), dict(table):
            for key, item in table.items():
                yield from _mistakes(item, kind.value_type, (*path, key), root)
        case inspect.StructType(), dict(table):
            fields = {field.encode_name: field.type for field in kind.fields}
            declared = {each.encode_name: each.type for each in msgspec.structs.fields(kind.cls)}
            for key, item in table.items():
                if key in fields:
                    yield from _mistakes(item, fields[key], (*path, key), root)
                    if problem := _misfit(item, declared[key]):
                        yield f"`{'.'.join((*path, key))}`: {problem}."
                elif kind.forbid_unknown_fields:
                    cure = _cure(key, list(fields), root)
                    yield f"`{'.'.join((*path, key))}` is not a setting. {cure}"


def _misfit(value: object, declared: Any) -> str:
    def in_words(kinds: re.Match[str]) -> str:
        names = kinds[1].removesuffix(" | null").split(" | ")
        return " or ".join(_KINDS.get(name, f"`{name}`") for name in names)

    try:
        msgspec.convert(value, declared)
    except msgspec.ValidationError as error:
        return re.sub("`([^`]*)`", in_words, str(error).partition(" - at `$")[0])
    return ""


def _cure(key: str, known: list[str], root: type) -> str:
    if key in getattr(root, "__struct_fields__", ()):
        return f"Move `{key}` above the first [table]."
    if close := difflib.get_close_matches(key, known, 1):
        return f"Did you mean `{close[0]}`?"
    return f"Remove it, or use one of {', '.join(known)}."
