"""Actions from installed Python packages."""

import functools
import logging
import re
from collections.abc import Iterable

from magent.actions.action import NAME, Action

GROUP = "magent.actions"

log = logging.getLogger(__name__)


@functools.cache
def installed_actions() -> tuple[Action, ...]:
    """Slow, so for a thread. Each entry point names an Action, or a sequence of them."""
    from importlib.metadata import entry_points  # noqa: PLC0415

    actions: list[Action] = []
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            actions += _checked(entry.load())
        except (Exception, SystemExit):  # one broken package must not hide the others
            log.exception("could not load the Actions of %s", entry.value)
    return tuple(actions)


def _checked(loaded: Action | Iterable[Action]) -> list[Action]:
    actions = [loaded] if isinstance(loaded, Action) else list(loaded)
    for action in actions:
        if not isinstance(action, Action) or not re.fullmatch(NAME, action.name):
            raise TypeError(f"{action!r} is not an Action with a valid name")
        if action.layer not in ("builtin", "package", "user", "project"):
            raise ValueError(f"/{action.name} cannot be in the layer {action.layer!r}")
    return actions
