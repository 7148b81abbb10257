"""Starts the program without looking for garbage among its own modules."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def loading_modules() -> Iterator[None]:
    """What is made meanwhile lives as long as the process, so no collection need visit it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
