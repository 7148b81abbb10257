"""What went wrong with a request, and whether another attempt can help."""

import contextlib
import functools
import math
import re
import time
import tomllib
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Struct

from magent.config.errors import MagentError
from magent.content.text import one_line
from magent.providers.request import Model

# passing: the server may do better next time. offline: there may be no network.
# silent: it stalled, or it should be on this machine and is not.
Trouble = Literal["passing", "offline", "silent"]

# The remedies that are not the name of a parameter to leave out.
ALTERNATE_ROLES = "alternate roles"
VERSIONED_PATH = "versioned path"

_BAD_REQUESTS = (None, 400, 404, 422, 500)
_DELAY = r"'(?:retrydelay': '|resets_in_seconds': )(\d{1,9}(?:\.\d+)?)"  # Gemini, ChatGPT


class _Wordings(Struct, frozen=True):
    curable: dict[str, list[str]]
    kinds: dict[str, list[str]]
    optional: dict[str, str]
    advice: dict[str, str]


class ProviderError(MagentError):
    """Without `trouble`, the same request would fail again. `wait` is what the server asked for.

    `remedies` are changes to the request's form that may get it through.
    """

    def __init__(
        self,
        message: str,
        code: str = "provider",
        trouble: Trouble | None = None,
        wait: float | None = None,
        blames_prompt: bool = False,
        remedies: tuple[str, ...] = (),
    ) -> None:
        super().__init__(message, code)
        self.trouble, self.wait, self.blames_prompt = trouble, wait, blames_prompt
        self.remedies = remedies


def broken_off() -> ProviderError:
    return ProviderError("the stream ended before the reply did", trouble="passing")


def refusal(error: Any, status: int | None = None) -> ProviderError:
    """From a provider's error: an HTTP body, or the value that a stream reported."""
    words, whole, wordings = _words(error), str(error)[:20_000].lower(), _wordings()
    message = f"HTTP {status}: {words}" if status else words
    match error:
        case {"code": int(code)} | {"status_code": int(code)} if not status and 400 <= code < 600:
            status = code
    if "tool_use_failed" in whole:  # the model's own slip, which another sample may not repeat
        return ProviderError(message, trouble="passing")
    kinds = set(_matching(wordings.kinds, whole))
    if status == 413:
        return ProviderError(message, "overflow")
    if status in _BAD_REQUESTS:
        if remedies := _remedies(kinds, whole, status):
            return ProviderError(message, remedies=remedies)
        if cure := next(_matching(wordings.curable, whole), None):
            return ProviderError(message, cure)
    if "content" in kinds and status in (*_BAD_REQUESTS, 403, 451):
        return ProviderError(message, blames_prompt=True)
    if status in (401, 403):
        return ProviderError(message, "unauthorized")
    passing = status in (408, 409, 429) or status >= 500 if status else "lasting" not in kinds
    if not passing or "spent" in kinds:
        return ProviderError(message)
    delay = re.search(_DELAY, whole)
    return ProviderError(message, trouble="passing", wait=float(delay[1]) if delay else None)


def raise_if_reported(event: Any) -> None:
    """For a stream's event, or a whole reply, that may hold an error instead."""
    if isinstance(event, dict) and (error := event.get("error")):
        raise refusal(error)


def advice(error: ProviderError) -> str | None:
    for pattern, cure in _wordings().advice.items():
        if re.search(pattern, str(error).lower()):
            return cure
    return None


def http_refusal(status: int, body: str) -> ProviderError:
    try:
        return refusal(msgspec.json.decode(body), status)
    except (msgspec.DecodeError, RecursionError):
        return refusal(body, status)


def heed(error: ProviderError, headers: Mapping[str, str]) -> None:
    """Let a response's headers say whether to try again, and when."""
    match headers.get("x-should-retry"):
        case "true" if error.code == "provider":
            error.trouble = "passing"
        case "false":
            error.trouble = None
    if (wait := _retry_after(headers)) is not None and math.isfinite(wait):
        error.wait = max(wait, 0)


def without_secrets(text: str, model: Model) -> str:
    """One line of `text`, less whatever may be a key: providers like to quote it back."""
    address = urlsplit(model.url)
    secrets = [word for value in model.headers.values() for word in value.split()[-1:]]
    secrets += [value for name, value in parse_qsl(address.query) if name != "api-version"]
    secrets += [address.password or ""]
    # In curl's options a secret follows a header's name, or a user's.
    secrets += [re.split("[: ]", option)[-1] for option in model.curl if ":" in option]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "<key>")
    return one_line(text, 600)


@functools.cache
def _wordings() -> _Wordings:
    text = Path(__file__).with_name("wordings.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), _Wordings)


def _matching(patterns: Mapping[str, list[str]], whole: str) -> Iterator[str]:
    return (name for name, each in patterns.items() if re.search("|".join(each), whole))


def _remedies(kinds: set[str], whole: str, status: int | None) -> tuple[str, ...]:
    if "template" in kinds:
        return (ALTERNATE_ROLES,)
    if "wrong-path" in kinds or (status == 404 and not re.search("model|image", whole)):
        return (VERSIONED_PATH,)
    optional = _wordings().optional.items() if "unwanted" in kinds else ()
    return tuple(path for pattern, path in optional if re.search(pattern, whole))


def _words(error: Any) -> str:
    match error:
        case [inner] | {"error": dict(inner) | str(inner)}:
            return _words(inner)
        case {"message": str(words), "metadata": {"raw": str(upstream)}}:
            return f"{words}: {upstream}"
        case {"message": str(words)} | {"Message": str(words)} | {"detail": str(words)} if words:
            return words
    return str(error)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
