"""When to try a failed request again, and for how long."""

import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio
from msgspec import Struct

from magent.providers.failures import ProviderError

T = TypeVar("T")

LONGEST_WAIT = 120
_SILENT_RETRIES = 2  # a stall costs a whole idle deadline, and an absent server stays away


class Patience(Struct, frozen=True):
    idle: float  # seconds of silence that end one attempt
    retries: int
    offline: float  # seconds to go on trying while there is no network


async def persist(
    attempt: Callable[[], Awaitable[T]], patience: Patience, tell: Callable[[str], None]
) -> T:
    """What `attempt` returns, once it succeeds. `tell` hears of each wait before it begins."""
    failures: Counter[str] = Counter()
    offline_for = 0.0
    while True:
        began = trio.current_time()
        try:
            return await attempt()
        except ProviderError as error:
            if not error.trouble:
                raise
            failures[error.trouble] += 1
            number = failures[error.trouble]
            if error.trouble == "offline":
                wait = _backoff(number, 30)
                offline_for += trio.current_time() - began + wait
                if offline_for > patience.offline:
                    raise
                tell(f"{error}\nWaiting for the network. Trying again in {wait:.2g} s.")
            else:
                most = patience.retries
                if error.trouble == "silent":
                    most = min(most, _SILENT_RETRIES)
                wait = _backoff(number, 8) if error.wait is None else error.wait
                if wait > LONGEST_WAIT:
                    raise _come_back_later(error, wait) from None
                if number > most:
                    raise
                tell(f"{error}\nTrying again in {round(wait, 1):g} s ({number} of {most}).")
        await trio.sleep(wait)


def _backoff(number: int, longest: float) -> float:
    return min(0.25 * 2.0 ** min(number, 10), longest) * random.uniform(0.75, 1)


def _come_back_later(error: ProviderError, wait: float) -> ProviderError:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(time.time() + min(wait, 1e9) + 59))
    return ProviderError(
        f"{error}\nThe provider asks you to wait. Try again after {when}, or choose another model.",
        "rate-limited",
    )
