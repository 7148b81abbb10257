from msgspec import Struct


class Usage(Struct, frozen=True, omit_defaults=True):
    """What one request used, or several. `input` is the whole prompt, cached parts included."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None  # US dollars; None when the price is unknown

    def __add__(self, other: "Usage") -> "Usage":
        """A sum that includes an unknown cost is unknown. Sums start from `NOTHING_USED`."""
        return Usage(
            self.input + other.input,
            self.output + other.output,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


NOTHING_USED = Usage(cost=0.0)
