"""Restart a crashed task within a budget, then pass the failure up."""

import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import trio

log = logging.getLogger(__name__)


class Budget(NamedTuple):
    restarts: int = 3
    seconds: float = 30


class Escalation(Exception):
    """A child spent its restart budget. Its last crash is the `__cause__`."""


async def supervise(
    name: str,
    child: Callable[[], Awaitable[None]],
    budget: Budget = Budget(),  # noqa: B008
    on_crash: Callable[[], None] = lambda: None,
) -> None:
    """Run `child` until it returns. Only supervise what can rebuild its own state."""
    crashes: list[float] = []
    while True:
        try:
            return await child()
        except* Exception as group:  # an abort passes through, even one that came with a crash
            log.exception("%s crashed", name)
            on_crash()
            error = group.exceptions[0]
        now = trio.current_time()
        crashes = [when for when in crashes if now - when < budget.seconds] + [now]
        if len(crashes) > budget.restarts:
            raise Escalation(
                f"{name} crashed {len(crashes)} times in {budget.seconds:g} s"
            ) from error
        await trio.lowlevel.checkpoint()
