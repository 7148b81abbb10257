"""Imports the SDK without holding up the event loop."""

import gc
import importlib
import threading

import trio

_importing = threading.Lock()


async def load_sdk() -> None:
    await trio.to_thread.run_sync(_import, abandon_on_cancel=True)


def _import() -> None:
    """It makes thousands of classes and no garbage, and each collection stops every thread."""
    with _importing:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            importlib.import_module("magent.tools.mcp.connection")
        finally:
            if was_enabled:
                gc.enable()
