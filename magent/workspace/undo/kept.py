"""Plain copies of whatever /undo, /redo or a rejection removes or overwrites. Blocking."""

import time
from pathlib import Path

from magent.config.paths import Paths
from magent.content.ids import new_id

KEPT = "kept"  # in the state folder
KEPT_DAYS = 30
_ELSEWHERE = "outside-the-project"


class KeptCopies:
    """One folder, laid out as the project is. It is made by the first copy."""

    def __init__(self, paths: Paths, root: str) -> None:
        self.folder = paths.state / KEPT / f"{time.strftime('%Y%m%d-%H%M%S')}-{new_id(4)}"
        self._root = root

    def keep(self, path: str, data: bytes) -> None:
        inside = path.removeprefix(f"{self._root}/")
        copy = Path(self.folder, inside if inside != path else _ELSEWHERE + path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("xb") as file:
            file.write(data)
