from msgspec import Struct


class Usage(Struct, frozen=True, omit_defaults=True):
    """What one request used. `input` is the whole prompt, cached parts included."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None  # US dollars; None when the price is unknown
