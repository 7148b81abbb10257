"""The Python API. See docs/python-api.md."""

from magent.api.library import Magent, Session, allow_all, open_magent
from magent.api.submission import Submission
from magent.config.errors import MagentError

__all__ = ["Magent", "MagentError", "Session", "Submission", "allow_all", "open_magent"]
