"""Turns raw hits into hits in the masked text, which is all that the rest of `grep` sees."""

import base64
import codecs
import contextlib
import os
from collections.abc import Sequence

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.credentials import Masker
from magent.tools.search.backend import Backend, Hit
from magent.workspace import disk
from magent.workspace.protocol import Workspace
from magent.workspace.revisions import revision_of

_LOCAL_BYTES, _LOCAL_FILES = 2 * 2**20, 100
_REMOTE_BYTES, _REMOTE_FILES = 2**18, 12
_FETCH_EACH = f'for f; do head -c {_REMOTE_BYTES + 1} <"$f" | base64; echo .; done 2>/dev/null'
_RETESTED = 10_000  # bytes on each side of a match


class MatchedFile(Struct, frozen=True):
    path: str
    hits: list[Hit]
    text: bytes | None = None  # the whole file, if it was fetched
    revision: str | None = None


async def masked_hits(
    raw: dict[str, list[Hit]], query: Sequence[str], backend: Backend, fetch: bool
) -> list[MatchedFile]:
    """By path. A line with a credential counts only if it still matches with its mask."""
    workspace, masker, paths = backend.context.workspace, backend.context.masker, sorted(raw)
    whole = await _contents(workspace, paths) if fetch and paths else {}
    # Only the whole file can tell that a line is part of a key.
    for path in await backend.files_holding("PRIVATE KEY", [p for p in paths if p not in whole]):
        whole[path] = b""
        with contextlib.suppress(MagentError, OSError):
            whole[path] = await workspace.read(path) or b""

    def mask_all() -> tuple[list[MatchedFile], dict[tuple[str, int], str]]:
        files = [_masked(path, raw[path], whole.get(path), masker) for path in paths]
        unchanged = {(path, hit.line, hit.text) for path in paths for hit in raw[path]}
        return files, {
            (file.path, hit.line): _as_argument(hit)
            for file in files
            for hit in file.hits
            if (file.path, hit.line, hit.text) not in unchanged
        }

    files, changed = await trio.to_thread.run_sync(mask_all, abandon_on_cancel=True)
    matching = await backend.matching(query, list(set(changed.values())))
    refuted = {place for place, text in changed.items() if text not in matching}
    kept = (replace(f, hits=[h for h in f.hits if (f.path, h.line) not in refuted]) for f in files)
    return [file for file in kept if file.hits]


def _masked(path: str, hits: list[Hit], data: bytes | None, masker: Masker) -> MatchedFile:
    if data is None:
        texts = masker.mask(b"\n".join(hit.text for hit in hits)).split(b"\n")
        return MatchedFile(path, [replace(hit, text=t) for hit, t in zip(hits, texts, strict=True)])
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # ripgrep reads it
    text = masker.mask(data.decode("utf-16", "replace").encode() if is_utf16 else data)
    lines = text.removeprefix(codecs.BOM_UTF8).split(b"\n", hits[-1].line)
    hits = [replace(hit, text=lines[hit.line - 1]) for hit in hits if hit.line <= len(lines)]
    return MatchedFile(path, hits, text if len(text) <= _LOCAL_BYTES else None, revision_of(data))


def _as_argument(hit: Hit) -> str:
    near = hit.text[max(hit.column - _RETESTED, 0) : hit.column + _RETESTED]
    return os.fsdecode(near.replace(b"\0", b""))


async def _contents(workspace: Workspace, paths: Sequence[str]) -> dict[str, bytes]:
    """Those of the first files that can be had quickly. UTF-16 is left to the backend."""
    if workspace.remote:  # in one command, since each request through TRAMP is slow
        output, argv = bytearray(), ["sh", "-c", _FETCH_EACH, "sh", *paths[:_REMOTE_FILES]]
        await workspace.run(argv, {}, output.extend)
        texts, limit = list(map(base64.b64decode, output.split(b".")[:-1])), _REMOTE_BYTES
    else:
        texts = await trio.to_thread.run_sync(lambda: list(map(_start_of, paths[:_LOCAL_FILES])))
        limit = _LOCAL_BYTES
    pairs = zip(paths, texts, strict=False)
    return {path: text for path, text in pairs if 0 < len(text) <= limit and b"\0" not in text}


def _start_of(path: str) -> bytes:
    with contextlib.suppress(OSError, MagentError), disk.open_regular(path) as file:
        return file.read(_LOCAL_BYTES + 1)
    return b""
