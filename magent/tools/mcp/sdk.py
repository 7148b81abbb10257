"""Imports the SDK without holding up the event loop."""

import gc
import importlib
import threading

import trio

_importing = threading.Lock()


async def load_sdk(with_oauth: bool) -> None:
    modules = ("connection", "oauth") if with_oauth else ("connection",)
    await trio.to_thread.run_sync(_import, modules, abandon_on_cancel=True)


def _import(modules: tuple[str, ...]) -> None:
    """It makes thousands of classes and no garbage, and each collection stops every thread."""
    with _importing:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            for module in modules:
                importlib.import_module(f"magent.tools.mcp.{module}")
        finally:
            if was_enabled:
                gc.enable()
