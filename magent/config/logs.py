"""The log file in the state folder."""

import logging

from magent.config.paths import Paths

_MAX_BYTES = 5 * 2**20


class _LazyRotatingFile(logging.Handler):
    """Most runs log nothing, so they should not pay for `logging.handlers` at start-up."""

    def __init__(self, paths: Paths) -> None:
        super().__init__()
        self._path = paths.log
        self._file: logging.Handler | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if not self._file:
            from logging.handlers import RotatingFileHandler

            self._file = RotatingFileHandler(
                self._path, "a", _MAX_BYTES, 2, "utf-8", delay=True, errors="backslashreplace"
            )
            self._file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        self._file.emit(record)


def log_to_file(paths: Paths) -> None:
    logging.getLogger().addHandler(_LazyRotatingFile(paths))
    logging.getLogger("magent").setLevel(logging.INFO)
