"""The versions of files that one session's turns have changed, by their SHA-256. Blocking.

A version is one file: a header line, and then compressed bytes. Either those are the whole text
and the header is empty, or they replace one stretch of the version that the header names.
Sessions share a whole text through a hard link, so deleting a session needs no bookkeeping.
"""

import contextlib
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.content.ids import new_id
from magent.workspace.revisions import difference, revision_of

VERSIONS, PINS = "undo/versions", "undo/pinned"  # in a session's folder
SHARED = "undo/shared"  # in the state folder: for each whole text, a symbolic link to one copy
_FORMAT_1 = "undo/contents"  # whole and uncompressed
_LONGEST_CHAIN = 50


class Expired(MagentError):
    def __init__(self) -> None:
        super().__init__("its recorded text has expired", "expired")


class Contents:
    def __init__(self, paths: Paths, session_id: str) -> None:
        # These are strings, as making a Path costs more than reading a file.
        self._session = str(paths.session_folder(session_id))
        self._versions, self._shared = f"{self._session}/{VERSIONS}", f"{paths.state}/{SHARED}"

    def put(self, data: bytes | None, like: bytes | None = None) -> str | None:
        """Store `data`. If `like` is a stored version close to it, store only what differs."""
        if data is None:
            return None
        digest = revision_of(data)
        if not self._renew(digest) and not self._share(digest):
            self._write(digest, *self._smallest_form(data, like))
        return digest

    def get(self, digest: str | None) -> bytes | None:
        try:
            return None if digest is None else self._read(digest)
        except FileNotFoundError:
            raise Expired from None

    def pin(self, digests: Iterable[str | None]) -> None:
        """Keep these from expiring, in place of those that were pinned before."""
        needed = {each for digest in filter(None, digests) for each in self._chain(digest)}
        _write_whole(f"{self._session}/{PINS}", "\n".join(needed).encode())

    def _read(self, digest: str) -> bytes:
        try:
            with open(f"{self._versions}/{digest}", "rb", buffering=0) as file:
                header, _, packed = file.read().partition(b"\n")
        except FileNotFoundError:
            return Path(self._session, _FORMAT_1, digest).read_bytes()
        if not header:
            return zlib.decompress(packed)
        base, start, end = header.decode().split()
        old = self._read(base)
        return old[: int(start)] + zlib.decompress(packed) + old[int(end) :]

    def _smallest_form(self, data: bytes, like: bytes | None) -> tuple[str, bytes]:
        if like and 0 < self._renew(base := revision_of(like)) < _LONGEST_CHAIN:
            start, end, stretch = difference(like, data)
            if len(stretch) < len(data) // 2:
                return f"{base} {start} {end}", stretch
        return "", data

    def _write(self, digest: str, header: str, data: bytes) -> None:
        place, link = f"{self._versions}/{digest}", f"{self._shared}/{digest}"
        _write_whole(place, f"{header}\n".encode() + zlib.compress(data, 1))
        if not header:
            with contextlib.suppress(OSError):  # then it is only not shared
                if os.path.islink(link):
                    os.unlink(link)
                _make_folder_of(link)
                os.symlink(place, link)

    def _share(self, digest: str) -> bool:
        """Take another session's copy, if it has a whole one."""
        place = f"{self._versions}/{digest}"
        with contextlib.suppress(OSError):
            if not _header(other := os.readlink(f"{self._shared}/{digest}")):
                _make_folder_of(place)
                os.link(other, place)
                os.utime(place)
                return True
        return False

    def _renew(self, digest: str) -> int:
        """Mark a version as used now. Return how many files it is made from: 0 if it is gone."""
        chain = self._chain(digest)
        for each in chain:  # a base comes last, so it never expires before what is built on it
            os.utime(f"{self._versions}/{each}")
        return len(chain)

    def _chain(self, digest: str) -> list[str]:
        chain = [digest]
        try:
            while header := _header(f"{self._versions}/{chain[-1]}"):
                chain.append(header[0])
        except FileNotFoundError:
            return []
        return chain


def _header(version: str) -> list[str]:
    with open(version, "rb") as file:
        return file.readline().decode().split()


def _write_whole(place: str, data: bytes) -> None:
    draft = f"{_make_folder_of(place)}/{new_id()}"
    with open(draft, "wb") as file:
        file.write(data)
    os.replace(draft, place)


def _make_folder_of(place: str) -> str:
    if not os.path.isdir(folder := os.path.dirname(place)):
        os.makedirs(folder, exist_ok=True)
    return folder
