"""Searches text as it is once masked, which is all that the rest of `grep` sees.

The backend reads the real files. What it says of a line with a credential must count for nothing,
whether that is a match or none, or patterns could spell the credential out. So such lines are
skipped in the search, and tested apart with their credentials blanked.
"""

import base64
import bisect
import codecs
import contextlib
import os
import re
from collections.abc import Callable, Sequence

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.credentials import MASK, Masker
from magent.tools.search.backend import Backend, Hit, Hits, Place
from magent.workspace import disk
from magent.workspace.processes.arguments import batches
from magent.workspace.protocol import Workspace
from magent.workspace.revisions import revision_of

_LOCAL_BYTES, _LOCAL_FILES = 2 * 2**20, 100
_REMOTE_BYTES, _REMOTE_FILES = 2**18, 12
_FETCH_EACH = f'for f; do head -c {_REMOTE_BYTES + 1} <"$f" | base64; echo .; done 2>/dev/null'
_TESTED_OF_LINE, _TESTED_IN_ALL = 20_000, 500_000  # bytes; they go on command lines
_MAX_SEARCHES = 5
# A plain pattern has no anchor, and nothing but `.*` in it can match a blank. If it matches a
# blanked line it matches the real one too, so no search for credentials is needed to find that.
_ATOM = r"""[\w ,:;=/"'@#<>)-]|\\[wds.()\[\]{}]|\[\w[\w-]*\]"""
_PLAIN = rf"(?:(?:{_ATOM})\*?|\.\*|[(|+?{{}}])*"

Lines = dict[Place, bytes]


class MatchedFile(Struct, frozen=True):
    path: str
    hits: list[Hit]
    text: bytes | None = None  # the whole file, if it was fetched
    revision: str | None = None


class SearchOutcome(Struct, frozen=True):
    files: list[MatchedFile]  # by path
    stopped_early: bool
    is_partial: bool  # some text could not be searched


async def masked_search(
    backend: Backend, pattern: str, ignore_case: bool, wanted: Callable[[str], bool], fetch: bool
) -> SearchOutcome:
    query = ["-i", "-e", pattern] if ignore_case else ["-e", pattern]
    is_plain = re.fullmatch(_PLAIN, pattern)
    apart, is_whole = ({}, True) if is_plain else await _lines_with_credentials(backend, wanted)
    skipped = set(apart)
    for _ in range(_MAX_SEARCHES):
        hits = await backend.search(query, wanted, skipped)
        is_whole &= await _add_matching(hits, apart, query, backend)
        files, unforeseen = await _masked_files(hits.by_file, backend, fetch)
        if not unforeseen:
            break
        # They counted towards the search's limits, so it is made again without them.
        skipped.update(unforeseen)
        apart = {place: text for place, text in apart.items() if place not in unforeseen}
        apart |= unforeseen if is_plain else {}
    is_partial = hits.is_partial or not is_whole or bool(unforeseen)
    return SearchOutcome(files, hits.enough.cancel_called, is_partial)


async def _lines_with_credentials(
    backend: Backend, wanted: Callable[[str], bool]
) -> tuple[Lines, bool]:
    """Their masked texts, and whether those are all. A key's inner lines are not among them."""
    suspects, mask = await backend.search_for_credentials(wanted), backend.context.masker.mask

    def masked() -> Lines:
        return {
            (path, hit.line): text
            for path, hits in suspects.by_file.items()
            for hit in hits
            if (text := mask(hit.text)) != hit.text
        }

    lines = await trio.to_thread.run_sync(masked, abandon_on_cancel=True)
    return lines, not suspects.enough.cancel_called


async def _add_matching(hits: Hits, lines: Lines, query: Sequence[str], backend: Backend) -> bool:
    """Whether there was room to test them all."""
    blanked = {place: _blanked(lines[place]) for place in sorted(lines)}
    tested, *untested = batches(list(dict.fromkeys(blanked.values())), _TESTED_IN_ALL) or [[]]
    columns = await backend.matching(query, tested)
    for (path, line), text in blanked.items():
        if text in columns:
            hit = Hit(line, columns[text], lines[path, line])
            bisect.insort(hits.by_file.setdefault(path, []), hit, key=lambda each: each.line)
    return not untested


def _blanked(masked: bytes) -> str:
    """Or a search for `key` or `token` would find every mask."""
    text = MASK.sub(lambda mask: b"*" * len(mask[0]), masked)[:_TESTED_OF_LINE]
    return os.fsdecode(text.replace(b"\0", b"*"))


async def _masked_files(
    found: dict[str, list[Hit]], backend: Backend, fetch: bool
) -> tuple[list[MatchedFile], Lines]:
    """The hits that masking leaves as they are, and what it makes of the others."""
    workspace, masker, paths = backend.context.workspace, backend.context.masker, sorted(found)
    whole = await _contents(workspace, paths) if fetch and paths else {}
    # Only the whole file can tell that a line is part of a key.
    for path in await backend.files_holding("PRIVATE KEY", [p for p in paths if p not in whole]):
        whole[path] = b""
        with contextlib.suppress(MagentError, OSError):
            whole[path] = await workspace.read(path) or b""

    def mask_all() -> tuple[list[MatchedFile], Lines]:
        files = [_masked(path, found[path], whole.get(path), masker) for path in paths]
        changed = {
            (file.path, hit.line): hit.text
            for file in files
            for before, hit in zip(found[file.path], file.hits, strict=False)
            if MASK.search(hit.text) and hit.text != before.text.removeprefix(codecs.BOM_UTF8)
        }
        kept = (
            replace(f, hits=[h for h in f.hits if (f.path, h.line) not in changed]) for f in files
        )
        return [file for file in kept if file.hits], changed

    return await trio.to_thread.run_sync(mask_all, abandon_on_cancel=True)


def _masked(path: str, hits: list[Hit], data: bytes | None, masker: Masker) -> MatchedFile:
    if data is None:
        joined = b"\n".join(hit.text for hit in hits).removeprefix(codecs.BOM_UTF8)
        texts = masker.mask(joined).split(b"\n")
        return MatchedFile(path, [replace(hit, text=t) for hit, t in zip(hits, texts, strict=True)])
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # ripgrep reads it
    text = masker.mask(data.decode("utf-16", "replace").encode() if is_utf16 else data)
    lines = text.removeprefix(codecs.BOM_UTF8).split(b"\n", hits[-1].line) if data else []
    hits = [replace(hit, text=lines[hit.line - 1]) for hit in hits if hit.line <= len(lines)]
    return MatchedFile(path, hits, text if len(text) <= _LOCAL_BYTES else None, revision_of(data))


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
