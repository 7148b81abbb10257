"""The Python API. See docs/python-api.md."""

from magent.api.library import Magent, Session, allow_all, open_magent
from magent.api.submission import Submission
from magent.config.errors import MagentError
from magent.content.events import Answer, Approval

__all__ = [
    "Answer",
    "Approval",
    "Magent",
    "MagentError",
    "Session",
    "Submission",
    "allow_all",
    "open_magent",
]
