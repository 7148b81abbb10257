"""Names and texts that differ from what the model wrote only in ways that it cannot see."""

import contextlib
import posixpath
import re
import unicodedata
from collections.abc import AsyncIterator

from magent.config.errors import MagentError
from magent.tools.kit.context import TurnContext

_UNSEEN = "[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]"
_ODD_SPACE = "[\u00a0\u2000-\u200a\u202f\u205f\u3000]"
_MAX_SHOWN = 1_000
_HOW = "differs only invisibly, by a kind of space or its Unicode form. With JSON escapes, it is"


def lookalike_text(data: bytes, wanted: str) -> str:
    """A sentence to add to an error, or nothing if `data` has no such text."""
    if data.isascii() and wanted.isascii():
        return ""
    text = data.decode(errors="replace").replace("\r\n", "\n")
    seen, sought = _as_seen(text), _as_seen(wanted.replace("\r\n", "\n"))
    if not sought or (start := seen.find(sought)) < 0:
        return ""
    first = seen.count("\n", 0, start)
    lines = text.split("\n")[first : first + sought.rstrip("\n").count("\n") + 1]
    spelled = _escaped("\n".join(lines)[:_MAX_SHOWN])
    return f" The text from line {first + 1} {_HOW}:\n{spelled}"


async def lookalike_name(path: str, context: TurnContext) -> str:
    """The same, for a file that is missing."""
    root = context.workspace.root
    found = root if path.startswith(f"{root}/") else "/"
    with contextlib.suppress(OSError, MagentError):
        for part in posixpath.relpath(path, found).split("/"):
            names = [name for name, _ in await context.workspace.entries(found)]
            alike = (name for name in names if _as_seen(name) == _as_seen(part))
            if not (name := part if part in names else next(alike, None)):
                return ""
            found = posixpath.join(found, name)
        if found != path and context.authority.may_show(await context.workspace.resolve(found)):
            name = found.removeprefix(f"{root}/")
            return f" The name {name} {_HOW}: {_escaped(name)}"
    return ""


@contextlib.asynccontextmanager
async def naming_lookalikes(path: str, context: TurnContext) -> AsyncIterator[None]:
    try:
        yield
    except FileNotFoundError:
        if hint := await lookalike_name(path, context):
            raise MagentError(f"{path} does not exist.{hint}", "not_found") from None
        raise


def _as_seen(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(_ODD_SPACE, " ", re.sub(_UNSEEN, "", text)))


def _escaped(text: str) -> str:
    return re.sub("[\x80-\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)
