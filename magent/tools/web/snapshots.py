"""A session's copies of the pages that it opened. Every method blocks: call it in a thread."""

import contextlib
import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from magent.config.errors import MagentError

_NAME = re.compile(r"(page|result)-[0-9a-f]{10}")
_SEARCH_WINDOW = 2**17  # a regex holds the interpreter lock for as long as it runs


class StoredPage(Struct, frozen=True):
    id: str
    url: str
    title: str
    text: str

    def matches(self, phrase: str) -> Iterator[tuple[int, int]]:
        """Where `phrase` starts and ends, whatever its case and however its words are spaced."""
        pattern = re.compile(r"\s{1,80}".join(map(re.escape, phrase.split())), re.IGNORECASE)
        start, longest = 0, 81 * len(phrase)
        while start < len(self.text):
            edge = start + _SEARCH_WINDOW
            match = pattern.search(self.text, start, edge + longest)
            if match and match.start() < edge:
                yield match.span()
                start = match.end()
            else:
                start = edge


class StoredPages:
    """A file is named by its contents, so what an id stands for never changes."""

    def __init__(self, session_folder: Path, quota: int = 256 * 2**20) -> None:
        self._folder, self._quota = session_folder / "web", quota

    def add_page(self, url: str, title_and_text: bytes) -> StoredPage:
        id = self._add("page", url.encode() + b"\n" + title_and_text)
        self._trim(keep=id)
        return self.page(id)

    def page(self, id: str) -> StoredPage:
        return StoredPage(id, *self._read("page", id).split("\n", 2))

    def add_result(self, url: str) -> str:
        """A short reference to a search result."""
        return self._add("result", url.encode())

    def result_url(self, reference: str) -> str:
        return self._read("result", reference)

    def _add(self, kind: str, data: bytes) -> str:
        name = f"{kind}-{hashlib.sha256(data).hexdigest()[:10]}"
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder) as staging:
            Path(staging, name).write_bytes(data)
            os.replace(Path(staging, name), self._folder / name)
        return name

    def _read(self, kind: str, name: str) -> str:
        if (match := _NAME.fullmatch(name)) and match[1] == kind:
            with contextlib.suppress(FileNotFoundError):
                return (self._folder / name).read_bytes().decode()
        raise MagentError(
            f"This session has no {kind} {name[:80]!r}. Call web_open with the URL.", "not_found"
        )

    def _trim(self, keep: str) -> None:
        with contextlib.suppress(FileNotFoundError):  # a call beside this one is trimming too
            pages = {path: path.stat() for path in self._folder.glob("page-*")}
            excess = sum(status.st_size for status in pages.values()) - self._quota
            for path in sorted(pages, key=lambda path: pages[path].st_mtime_ns):
                if excess > 0 and path.name != keep:
                    path.unlink()
                    excess -= pages[path].st_size
