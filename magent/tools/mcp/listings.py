"""The tools that each server had last time, so that a turn need not wait for it to start."""

import contextlib
import hashlib
from pathlib import Path

import msgspec

from magent.content.tools import ToolSpec
from magent.tools.mcp.launch import ServerLaunch
from magent.version import VERSION

Listing = dict[str, ToolSpec]  # by the server's own name for each tool

_MAX_KEPT = 200


def recall(launch: ServerLaunch) -> Listing | None:
    """Nothing for a server whose table or project differs in any way from last time."""
    try:
        return msgspec.json.decode(_place(launch).read_bytes(), type=Listing)
    except (OSError, msgspec.DecodeError):
        return None


def remember(launch: ServerLaunch, listing: Listing | None) -> None:
    """None forgets. To fail here only costs the next session a wait."""
    with contextlib.suppress(OSError):
        place = _place(launch)
        if listing is None:
            place.unlink()
            return
        place.parent.mkdir(0o700, parents=True, exist_ok=True)
        place.write_bytes(msgspec.json.encode(listing))
        for old in sorted(place.parent.iterdir(), key=lambda p: -p.stat().st_mtime)[_MAX_KEPT:]:
            old.unlink()


def _place(launch: ServerLaunch) -> Path:
    identity = ascii((VERSION, launch.name, launch.config, launch.project))
    return launch.kept / "tools" / hashlib.sha256(identity.encode()).hexdigest()[:32]
