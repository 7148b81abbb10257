"""The Python API. See docs/python-api.md."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from magent.api.library import Magent, Session, allow_all, open_magent
    from magent.api.submission import Submission
    from magent.config.errors import MagentError

__all__ = ["Magent", "MagentError", "Session", "Submission", "allow_all", "open_magent"]


def __getattr__(name: str) -> Any:
    """Import on demand: the daemon loads this package too, and must start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import magent.api.library

    return getattr(magent.api.library, name)
