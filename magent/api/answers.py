"""Asks for an answer of a given type, and decodes it."""

import re
from typing import TypeVar

import msgspec

from magent.content.blocks import Context
from magent.content.text import decode_json

T = TypeVar("T")

_FENCED = re.compile(r"^```\w*\s*\n(.*?)^```", re.DOTALL | re.MULTILINE)


def instructions(kind: type[object]) -> Context:
    schema = msgspec.json.encode(msgspec.json.schema(kind)).decode()
    return Context(f"Your final message must be only JSON that fits this schema: {schema}")


def decode(text: str, kind: type[T]) -> T:
    """Models often wrap JSON in a fence and some prose. The last fence is then the answer."""
    return decode_json((_FENCED.findall(text) or [text])[-1], msgspec.json.Decoder(kind))
