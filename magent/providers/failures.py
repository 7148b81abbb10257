"""What went wrong with a request, and whether another attempt can help."""

import contextlib
import math
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal
from urllib.parse import parse_qsl, urlsplit

import msgspec

from magent.config.errors import MagentError
from magent.content.text import one_line
from magent.providers.request import Model

# passing: the server may do better next time. offline: there may be no network.
# silent: it stalled, or it should be on this machine and is not.
Trouble = Literal["passing", "offline", "silent"]

# Providers share no codes for the refusals that Magent can cure, so their words must tell.
_CURABLE = {
    "overflow": r"context_length_exceeded|exceeds? (the )?(available )?context|exceed_context_size"
    r"|maximum (context|prompt) length|reduce the length of the messages|too large for model with"
    r"|(prompt|input) is too long|input token count.*exceeds|longer than the context length",
    "stale-reasoning": r"invalid `?signature`? in `?thinking|bound to a different conversation"
    r"|invalid_encrypted_content|(corrupted|invalid) thought.signature",
    "image-refused": r"\bimage|\bvision\b|multimodal",
}
_LASTING = (
    r"insufficient_quota|requires --jinja|invalid_request|invalid_prompt|not_found_error"
    r"|authentication_error|permission_error|billing"
)
# Some providers answer these with the status of a bad request.
_ABOUT_THE_ACCOUNT = (
    r"quota|billing|credit|balance|usage limit|api.?key|authenticat|permission|not.?found"
    r"|(invalid|unknown|unsupported|valid) (model|parameter|value)|must be verified|location is not"
)


class ProviderError(MagentError):
    """Without `trouble`, the same request would fail again. `wait` is what the server asked for."""

    def __init__(
        self,
        message: str,
        code: str = "provider",
        trouble: Trouble | None = None,
        wait: float | None = None,
        blames_prompt: bool = False,
    ) -> None:
        super().__init__(message, code)
        self.trouble, self.wait, self.blames_prompt = trouble, wait, blames_prompt


def broken_off() -> ProviderError:
    return ProviderError("the stream ended before the reply did", trouble="passing")


def refusal(error: Any, status: int | None = None) -> ProviderError:
    """From a provider's error: an HTTP body, or the value that a stream reported."""
    words, whole = _words(error), str(error)[:20_000].lower()
    message = f"HTTP {status}: {words}" if status else words
    match error:
        case {"code": int(code)} | {"status_code": int(code)} if not status:
            status = code
    if "tool_use_failed" in whole:  # the model's own slip, which another sample may not repeat
        return ProviderError(message, trouble="passing")
    if status in (401, 403):
        return ProviderError(message, "unauthorized")
    if status == 413:
        return ProviderError(message, "overflow")
    if status in (None, 400, 404, 422, 500):
        for cure, pattern in _CURABLE.items():
            if re.search(pattern, whole):
                return ProviderError(message, cure)
    if status is None:
        passing = not re.search(_LASTING, whole)
    else:
        passing = status in (408, 409, 429) or status >= 500
        passing &= not re.search("insufficient_quota|requires --jinja", whole)
    delay = re.search(r"'retrydelay': '(\d{1,9}(?:\.\d+)?)s'", whole)
    wait = float(delay[1]) if delay else None
    is_bad_request = not passing and status in (None, 400, 422)
    blames_prompt = is_bad_request and not re.search(_ABOUT_THE_ACCOUNT, whole)
    return ProviderError(message, "provider", "passing" if passing else None, wait, blames_prompt)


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
    secrets += [address.password or "", *(value for _, value in parse_qsl(address.query))]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:
            text = text.replace(secret, "<key>")
    return one_line(text, 600)


def _words(error: Any) -> str:
    match error:
        case [inner] | {"error": dict(inner) | str(inner)}:
            return _words(inner)
        case {"message": str(words), "metadata": {"raw": str(upstream)}}:
            return f"{words}: {upstream}"
        case {"message": str(words)} | {"detail": str(words)} if words:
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
