"""Asks for an answer of a given shape, and decodes it."""

import re
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from magent.config.errors import MagentError
from magent.content.blocks import Context
from magent.content.text import decode_json

T = TypeVar("T")

_TRIES = 3
_FENCED = re.compile(r"^```\w*\s*\n(.*?)^```", re.DOTALL | re.MULTILINE)


class Shape(Struct, Generic[T], frozen=True):
    schema: object
    decode: Callable[[str], T]  # raises DecodeError for JSON that does not fit


def shape_of(kind: type[T]) -> Shape[T]:
    decoder = msgspec.json.Decoder(kind)
    return Shape(msgspec.json.schema(kind), lambda text: decode_json(text, decoder))


async def ask_until_it_fits(
    prompt: str, shape: Shape[T], ask: Callable[[str, Context], Awaitable[str]]
) -> T:
    """Models often wrap JSON in a fence and some prose. The last fence is then the answer."""
    schema = msgspec.json.encode(shape.schema).decode()
    hint = Context(f"Your final message must be only JSON that fits this schema: {schema}")
    for _ in range(_TRIES):
        text = await ask(prompt, hint)
        try:
            return shape.decode((_FENCED.findall(text) or [text])[-1])
        except msgspec.DecodeError as error:
            prompt = f"The answer does not fit the schema: {error}."
    raise MagentError(f"{prompt} It was asked {_TRIES} times.", "invalid_answer")
