"""A folder or an archive as a list of files. Nothing is unpacked, and no link is followed."""

import contextlib
import functools
import gzip
import io
import stat
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import trio
from msgspec import Struct

from magent.config.errors import MagentError

MAX_ENTRIES = 100_000
MAX_UNPACKED = 500 * 2**20
_LEFT_OUT = {".git", "__pycache__"}


class TreeEntry(Struct, frozen=True):
    size: int
    executable: bool
    read: Callable[[], bytes] | None  # None for a link or a special file


class Tree(Struct, frozen=True):
    entries: dict[str, TreeEntry]  # by relative path
    commit: str | None = None


def folder_tree(root: str) -> Tree:
    entries: dict[str, TreeEntry] = {}
    folders = [Path(root)]
    while folders:
        for path in folders.pop().iterdir():
            status = path.lstat()
            if path.name in _LEFT_OUT:
                continue
            if stat.S_ISDIR(status.st_mode):
                folders.append(path)
            else:
                read = path.read_bytes if stat.S_ISREG(status.st_mode) else None
                entry = TreeEntry(status.st_size, bool(status.st_mode & 0o111), read)
                entries[str(path.relative_to(root))] = entry
        _check_progress(len(entries))
    return Tree(entries)


@contextlib.contextmanager
def archive_tree(compressed: bytes) -> Iterator[Tree]:
    """The files of a .tar.gz, less its one top folder."""
    try:
        with tempfile.TemporaryFile() as plain:
            with gzip.open(io.BytesIO(compressed)) as packed:
                while piece := packed.read(2**20):
                    if plain.tell() > MAX_UNPACKED:
                        raise _refusal(f"unpacks to more than {MAX_UNPACKED // 2**20} MB")
                    plain.write(piece)
            plain.seek(0)
            with tarfile.open(fileobj=plain, mode="r:") as archive:
                yield Tree(_members(archive), archive.pax_headers.get("comment"))
    except (gzip.BadGzipFile, EOFError, zlib.error, tarfile.TarError) as error:
        raise _refusal(f"is damaged ({error})") from None


def _members(archive: tarfile.TarFile) -> dict[str, TreeEntry]:
    def read(member: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(member)
        return file.read() if file else b""

    entries: dict[str, TreeEntry] = {}
    for count, member in enumerate(archive):
        _check_progress(count)
        parts = member.name.split("/")
        if {"", ".", ".."} & set(parts) or "\0" in member.name:
            raise _refusal(f"holds the escaping path {member.name[:200]!r}")
        if parts[1:] and not member.isdir() and _LEFT_OUT.isdisjoint(map(str.lower, parts)):
            reader = functools.partial(read, member) if member.isfile() else None
            entries["/".join(parts[1:])] = TreeEntry(member.size, bool(member.mode & 0o111), reader)
    return entries


def _check_progress(count: int) -> None:
    trio.from_thread.check_cancelled()
    if count > MAX_ENTRIES:
        raise MagentError(f"The source has more than {MAX_ENTRIES:,} files.", "refused")


def _refusal(why: str) -> MagentError:
    return MagentError(f"The archive {why}. Nothing was installed.", "refused")
