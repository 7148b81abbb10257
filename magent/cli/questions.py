"""Questions that a command asks outside any session."""

import sys


def ask(question: str) -> str:
    print(question, end=" ", flush=True)
    return sys.stdin.readline().strip()


def agrees(question: str) -> bool:
    """Without a terminal, nobody does."""
    return sys.stdin.isatty() and ask(f"{question} [y/N]").lower() in ("y", "yes")
