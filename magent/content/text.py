"""Making outside text safe to store, send and show."""

import json
import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

_SURROGATE = re.compile("[\ud800-\udfff]")
ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def valid_unicode(text: str) -> str:
    """Replace lone surrogates, which come from undecodable file names and broken JSON."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Spell out control characters, so that none reaches a terminal and none is hidden."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", valid_unicode(text))


def unambiguous(text: str) -> str:
    """For text to be approved: also spell out what is invisible, or reorders its neighbours."""
    hidden = "[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    return re.sub(hidden, lambda match: f"\\u{ord(match[0]):04x}", printable(text))


def plain_output(text: str) -> str:
    """A command's output without colours and cursor moves, and with one kind of line end."""
    return printable(ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 8].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def shorten(text: str, head: int, tail: int = 0) -> str:
    """Keep both ends of a long text, and say how much is missing."""
    missing = len(text) - head - tail
    if missing <= 0:
        return text
    return f"{text[:head]}\n[… {missing:,} characters left out …]\n{text[head + missing :]}"


def decode_json(data: str | bytes, decoder: msgspec.json.Decoder[T]) -> T:
    """Decode JSON from outside, which may hold lone surrogates. Raises only DecodeError."""
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeError):
            text = data if isinstance(data, str) else data.decode(errors="replace")
            return decoder.decode(valid_unicode(json.dumps(json.loads(text), ensure_ascii=False)))
    except json.JSONDecodeError as error:
        raise msgspec.DecodeError(f"JSON is malformed: {error}") from None
    except RecursionError:
        raise msgspec.DecodeError("JSON is nested too deeply") from None
