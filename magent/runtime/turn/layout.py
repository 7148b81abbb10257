"""A project's files in a few hundred characters: `README.md src/{app/{a.py b.py} data/}`."""

from collections import deque
from collections.abc import Callable, Iterable

Tree = dict[str, "Tree"]  # a folder's name ends in a slash

_MOST_NAMES = 200  # more could not fit, so the rules are not asked about them


def layout(paths: Iterable[str], may_show: Callable[[str], bool], room: int) -> str:
    """The top level, then whole folders for as long as they fit, the shallow and small first."""
    whole = _split(paths)
    shown: Tree = {}
    # At the top, folders matter most, and hidden names least.
    for name in sorted(whole, key=lambda n: (n[0] == ".", n[-1] != "/", n))[:_MOST_NAMES]:
        if may_show(name):
            if len(name) >= room:
                return f"{_drawn(shown)} …"
            shown[name], room = {}, room - len(name) - 1
    waiting = deque([("", whole, shown)])
    while waiting:
        prefix, folder, drawn = waiting.popleft()
        below = {n: _split(folder[n]) for n in drawn if n[-1] == "/" and n[0] != "."}
        for name in sorted(below, key=lambda n: len(below[n])):
            if len(below[name]) <= _MOST_NAMES:
                inner = [each for each in sorted(below[name]) if may_show(prefix + name + each)]
                if (size := len(" ".join(inner)) + 2) <= room:
                    drawn[name], room = {each: {} for each in inner}, room - size
                    waiting.append((prefix + name, below[name], drawn[name]))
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
