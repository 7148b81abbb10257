"""JSON-RPC 2.0 messages. No I/O."""

import json
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType

from magent.config.errors import MagentError
from magent.content.text import decode_json, valid_unicode

MAX_MESSAGE = 64 * 2**20
RequestId = int | str | None

_CODES = {
    "parse": -32700,
    "invalid_request": -32600,
    "unknown_method": -32601,
    "invalid": -32602,
    "not_found": -32002,
    "cancelled": -32800,
}
_INTERNAL = -32603


class Failure(Struct, frozen=True):
    code: int
    message: str = ""
    data: Any = None


class Incoming(Struct, frozen=True):
    """A request, a notification (no `id`) or a response (no `method`)."""

    id: RequestId | UnsetType = UNSET
    method: str | None = None
    params: Any = None
    result: Any = None
    error: Failure | None = None


_DECODER = msgspec.json.Decoder(Incoming)


def decode(data: str | bytes) -> Incoming:
    try:
        return decode_json(data, _DECODER)
    except msgspec.ValidationError as error:
        raise MagentError(f"That is not a JSON-RPC message: {error}", "invalid_request") from None
    except msgspec.DecodeError as error:
        raise MagentError(str(error), "parse") from None


def encode(**fields: Any) -> bytes:
    message = {"jsonrpc": "2.0", **fields}
    try:
        return msgspec.json.encode(message)
    except UnicodeEncodeError:  # an undecodable file name found its way into some text
        return valid_unicode(json.dumps(msgspec.to_builtins(message), ensure_ascii=False)).encode()


def failure(error: MagentError) -> Failure:
    return Failure(_CODES.get(error.code, _INTERNAL), str(error), {"code": error.code})
