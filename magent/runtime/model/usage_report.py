"""What /usage says."""

from magent.ledger.store import Store
from magent.ledger.thread import Thread
from magent.runtime.model.usage import Tally, rows, total

_HEAD = (
    "| Who | Model | Requests | Input | From cache | Output | Cost |\n|---|---|--:|--:|--:|--:|--:|"
)


def usage_report(store: Store, thread: Thread, limit: float | None) -> str:
    if not (found := list(rows(store, thread.header, thread))):
        return "This session has made no request yet."
    lines = [_HEAD]
    for header, model, tally in found:
        lines.append(
            _line("This session" if header.id == thread.id else header.title, model, tally)
        )
    whole = total(found)
    if len(found) > 1:
        lines.append(_line("Total", "", whole))
    if whole.unpriced:
        lines.append("\nTo see a cost that is unknown, give its model a `price` in config.toml.")
    if limit:
        lines.append(f"\nThe spending limit is {_dollars(limit)}.")
    return "\n".join(lines)


def _line(who: str, model: str, tally: Tally) -> str:
    used = tally.known
    cost = _dollars(used.cost or 0)
    if tally.unpriced:
        cost = f"{cost} + unknown" if used.cost else "unknown"
    cached = f"{used.cache_read:,} ({used.cache_read / (used.input or 1):.0%})"
    cells = who, model, f"{tally.requests:,}", f"{used.input:,}", cached, f"{used.output:,}", cost
    return "| " + " | ".join(" ".join(cell.replace("|", "/").split()) for cell in cells) + " |"


def _dollars(amount: float) -> str:
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:.4f}" if 0 < amount < 1 else f"${amount:,.2f}"
