"""The log file in the state folder."""

import functools
import logging
from pathlib import Path

from magent.config.paths import Paths

_MAX_BYTES = 5 * 2**20


class _LogFile(logging.Handler):
    """Most runs log nothing, and `logging.handlers` is slow to import."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        self._file.emit(record)

    @functools.cached_property
    def _file(self) -> logging.Handler:
        from logging.handlers import RotatingFileHandler  # noqa: PLC0415

        file = RotatingFileHandler(
            self._path, "a", _MAX_BYTES, 2, "utf-8", delay=True, errors="backslashreplace"
        )
        file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        return file


def log_to_file(paths: Paths) -> None:
    logging.getLogger().addHandler(_LogFile(paths.log))
    logging.getLogger("magent").setLevel(logging.INFO)
