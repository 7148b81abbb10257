"""Keeping command lines within a length."""

import os
from collections.abc import Sequence

_OVERHEAD = 9  # bytes for each argument: its end, and a pointer or its quotes


def batches(arguments: Sequence[str], most_bytes: int) -> list[list[str]]:
    found: list[list[str]] = []
    room = 0
    for argument in arguments:
        size = len(os.fsencode(argument)) + _OVERHEAD
        if size > room:
            found.append([])
            room = most_bytes
        found[-1].append(argument)
        room -= size
    return found
