"""What /usage says."""

from magent.content.markdown import literal
from magent.content.text import one_line
from magent.ledger.store import Store
from magent.ledger.thread import Thread
from magent.runtime.model.usage import Tally, rows, total


def usage_report(store: Store, thread: Thread, limit: float | None) -> str:
    if not (found := list(rows(store, thread.header, thread))):
        return "This session has made no request yet."
    parts = [
        _account("This session" if header.id == thread.id else header.title, model, tally)
        for header, model, tally in found
    ]
    whole = total(found)
    if len(found) > 1:
        parts.append(_account("Total", "", whole))
    if whole.unpriced:
        parts.append("To see a cost that is unknown, give its model a `price` in config.toml.")
    if limit:
        parts.append(f"The spending limit is {_dollars(limit)}.")
    return "\n\n".join(parts)


def _account(who: str, model: str, tally: Tally) -> str:
    """Short lines, where a table's seven columns would wrap in a narrow window."""
    used = tally.known
    cost = _dollars(used.cost or 0)
    if tally.unpriced:
        cost = f"{cost} + unknown" if used.cost else "unknown"
    names = (literal(one_line(name, 60)) for name in (who, model) if name)
    return "\n- ".join(
        (
            ", ".join(names),
            f"Cost: {cost}",
            f"Requests: {tally.requests:,}",
            f"Input: {used.input:,}",
            f"From cache: {used.cache_read:,} ({used.cache_read / (used.input or 1):.0%})",
            f"Output: {used.output:,}",
        )
    )


def _dollars(amount: float) -> str:
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"
