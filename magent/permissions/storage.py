"""What the user decided about a project. It is kept in the state folder, never in the project."""

import hashlib
import os
from pathlib import Path

from magent.config.paths import Paths


def project_id(root: str) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:24]


def load(paths: Paths, root: str, name: str) -> bytes | None:
    try:
        return _place(paths, root, name).read_bytes()
    except FileNotFoundError:
        return None


def store(paths: Paths, root: str, name: str, data: bytes | None) -> None:
    """Replace the value at once. None removes it."""
    place = _place(paths, root, name)
    if data is None:
        place.unlink(missing_ok=True)
        return
    paths.prepare()
    place.parent.mkdir(0o700, parents=True, exist_ok=True)
    draft = place.with_suffix(f".{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(place)


def _place(paths: Paths, root: str, name: str) -> Path:
    return paths.state.joinpath("projects", project_id(root), name)
