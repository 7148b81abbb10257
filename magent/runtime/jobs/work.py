"""What a session runs beside its turns: invocations, child agents and background commands."""

from collections.abc import Awaitable, Callable

import trio

from actors.tree import Name
from magent.config.errors import explain


class OwnedWork:
    """Each task records what started it, and is cancelled when that is aborted."""

    def __init__(self, nursery: trio.Nursery, on_end: Callable[[], None]) -> None:
        self._nursery, self._on_end = nursery, on_end
        self._lineages: dict[trio.CancelScope, tuple[str, ...]] = {}

    def __len__(self) -> int:
        return len(self._lineages)

    def start(
        self, lineage: tuple[str, ...], name: str, work: Callable[[], Awaitable[None]]
    ) -> trio.CancelScope:
        """`lineage` holds the ids of the submission and invocation that this work is part of."""
        scope = trio.CancelScope()
        self._lineages[scope] = lineage
        self._nursery.start_soon(self._run, scope, work, name=Name(name))
        return scope

    def abort(self, started_by: str) -> None:
        for scope, lineage in self._lineages.items():
            if started_by in lineage:
                scope.cancel()

    async def _run(self, scope: trio.CancelScope, work: Callable[[], Awaitable[None]]) -> None:
        try:
            with scope:
                await work()
        except Exception as error:  # the crash boundary: its siblings and its session go on
            explain(error)
        finally:
            del self._lineages[scope]
            self._on_end()
