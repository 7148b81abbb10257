"""A project's files in a few hundred characters: `README.md src/{app/{a.py b.py} data/}`."""

import heapq
from collections.abc import Callable, Iterable

Tree = dict[str, "Tree"]  # a folder's name ends in a slash

_MOST_NAMES = 200  # more could not fit, so the rules are not asked about them
_NOT_SOURCE = ("test", "spec", "doc", "example", "bench", "vendor")


def layout(paths: Iterable[str], may_show: Callable[[str], bool], room: int) -> str:
    """The top level, then whole folders while they fit: the source, then the shallow and large."""
    whole = _split(path for path in paths if not path.startswith("."))
    shown: Tree = {}
    for name in filter(may_show, sorted(whole, key=lambda n: (n[-1] != "/", n))[:_MOST_NAMES]):
        if len(name) >= room:
            return f"{_drawn(shown)} …"
        shown[name], room = {}, room - len(name) - 1
    source = max(shown, key=lambda n: (not n.startswith(_NOT_SOURCE), len(whole[n])), default="")
    waiting: list[tuple[tuple[bool, int, int], str, list[str], Tree]] = []

    def consider(prefix: str, folder: dict[str, list[str]], drawn: Tree) -> None:
        for name in (name for name in drawn if name[-1] == "/"):
            path = prefix + name
            rank = (not path.startswith(source), path.count("/"), -len(folder[name]))
            heapq.heappush(waiting, (rank, path, folder[name], drawn[name]))

    consider("", whole, shown)
    while waiting:
        _, path, below, drawn = heapq.heappop(waiting)
        if len(" ".join(folder := _split(below))) + 2 <= room:
            drawn |= {name: {} for name in sorted(folder) if may_show(path + name)}
            room -= len(" ".join(drawn)) + 2
            consider(path, folder, drawn)
    return _drawn(shown)


def _split(paths: Iterable[str]) -> dict[str, list[str]]:
    """Each first name, with the paths below it."""
    names: dict[str, list[str]] = {}
    for path in filter(None, paths):
        name, slash, rest = path.partition("/")
        names.setdefault(name + slash, []).append(rest)
    return names


def _drawn(tree: Tree) -> str:
    return " ".join(f"{name}{{{_drawn(inner)}}}" if inner else name for name, inner in tree.items())
