"""The log file in the state folder."""

import logging
from logging.handlers import RotatingFileHandler

from magent.config.paths import Paths

_MAX_BYTES = 5 * 2**20


def log_to_file(paths: Paths) -> None:
    file = RotatingFileHandler(paths.log, "a", _MAX_BYTES, 2, "utf-8", True, "backslashreplace")
    file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger().addHandler(file)
    logging.getLogger("magent").setLevel(logging.INFO)
