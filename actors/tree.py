"""A snapshot of who owns what, read from Trio's own task tree."""

from collections.abc import Iterator

import trio
from msgspec import Struct


class Name(str):
    """A task name that shows in snapshots: `nursery.start_soon(work, name=Name("session 7"))`."""


class Node(Struct, frozen=True):
    name: str
    children: tuple["Node", ...] = ()


def snapshot(root: trio.lowlevel.Task) -> tuple[Node, ...]:
    """The named tasks under `root`. Unnamed tasks in between are passed over."""
    return tuple(sorted(_named_below(root), key=lambda node: node.name))


def _named_below(task: trio.lowlevel.Task) -> Iterator[Node]:
    for nursery in task.child_nurseries:
        for child in nursery.child_tasks:
            if isinstance(child.name, Name):
                yield Node(str(child.name), snapshot(child))
            else:
                yield from _named_below(child)
