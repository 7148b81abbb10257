"""Tool schemas from elsewhere, in forms that providers take. One bad one fails a whole request."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from magent.content.text import shorten
from magent.content.tools import ToolSpec

_NAMED = ("properties", "patternProperties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not")
_DRAFT_4_FLAGS = ("required", "exclusiveMinimum", "exclusiveMaximum")
_SCALARS = ("string", "number", "integer", "boolean")
_PLAIN_NAME = r"(?a)[\w.-]{1,64}"


def portable(tool: ToolSpec) -> ToolSpec:
    """With the forms mended that some provider is known to refuse."""
    return replace(tool, parameters=_mended(tool.parameters))


def loosened(tool: ToolSpec) -> ToolSpec:
    """For a schema that was refused all the same: the model reads it in the description."""
    described = tool.parameters.get("properties")
    properties = {
        name: {"type": each["type"]} if _type_of(each) in _SCALARS else {}
        for name, each in (described.items() if isinstance(described, dict) else ())
        if re.fullmatch(_PLAIN_NAME, name)
    }
    schema = shorten(msgspec.json.encode(tool.parameters).decode(), 4000)
    description = f"{tool.description}\nIts arguments follow this schema: {schema}"
    return ToolSpec(tool.name, description, {"type": "object", "properties": properties})


def _type_of(schema: Any) -> Any:
    return schema.get("type") if isinstance(schema, dict) else None


def _mended(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_mended, schema))
    if not isinstance(schema, dict):
        return schema
    mended: dict[str, Any] = {}
    for key, value in schema.items():
        if key in _NAMED and isinstance(value, dict):
            mended[key] = {name: _mended(each) for name, each in value.items()}
        elif not (key in _DRAFT_4_FLAGS and (value is None or isinstance(value, bool))):
            mended[key] = _mended(value) if key in _NESTED else value
    kind, items = mended.get("type"), mended.get("items")
    if isinstance(items, list):  # a tuple, as Draft 7 writes it
        mended.pop("additionalItems", None)
        mended |= {"prefixItems": items, "items": {}} if items else {"items": {}}
    elif "array" in (kind if isinstance(kind, list) else [kind]) and not isinstance(items, dict):
        mended["items"] = {}
    return mended
