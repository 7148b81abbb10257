"""grep: matching lines with the code around them, and the revisions to edit them by."""

import functools
import posixpath
from collections.abc import Callable, Sequence
from typing import Annotated

import trio
from msgspec import Meta

from magent.config.errors import MagentError
from magent.content.tools import ToolResult
from magent.tools.files.lookalikes import naming_lookalikes
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.output import BOUNDED, page_size
from magent.tools.kit.tool import Arguments, tool
from magent.tools.search.backend import open_backend
from magent.tools.search.excerpts import Excerpt, widen
from magent.tools.search.glob import IGNORED, MAX_FILES, name_matcher
from magent.tools.search.masking import MatchedFile, masked_search
from magent.workspace.revisions import short


class Grep(Arguments, frozen=True):
    pattern: str
    path: str = "."
    glob: Annotated[str | None, Meta(description="Such as *.py or {src,docs}/**")] = None
    context: Annotated[
        Annotated[int, Meta(ge=0, le=2_000)] | None, Meta(description="Lines on each side")
    ] = None
    whole: Annotated[bool, Meta(description="Each match's definition, to 120 lines")] = False
    names_only: bool = False
    case_sensitive: bool = False


@tool("grep", "search", "project-process", subject="pattern", read_only=True)
async def grep(args: Grep, call: Call) -> ToolResult:
    """Search unignored files by regex, in any case. Gives revisions and numbered lines to edit
    from: the matches, whole definitions that the pattern names and, if few match, nearby code."""
    context = call.context
    if "\0" in args.pattern:
        raise MagentError("A pattern cannot hold a NUL character.", "invalid_arguments")
    async with naming_lookalikes(args.path, context):
        kind = await context.workspace.kind(args.path)
    if kind not in ("file", "folder"):
        raise MagentError(f"{args.path} is a pipe or a device, not a regular file.", "not_a_file")
    backend, wanted = (
        await open_backend(context, args.path, kind == "folder"),
        _wanted(args, context),
    )
    found = await masked_search(
        backend, args.pattern, not args.case_sensitive, wanted, fetch=not args.names_only
    )
    if not (files := found.files):
        lines = [f"No matches. {IGNORED}" if kind == "folder" else "No matches."]
    else:
        lines = _names(files, context) if args.names_only else await _excerpts(files, args, context)
    if found.stopped_early:
        lines.append("[The search stopped early, so there may be more than these counts.]")
    if found.is_partial:
        lines.append("[Some files could not be searched.]")
    if backend.name == "git-grep":
        lines.append("[By git grep: POSIX extended regex; it skips even a named ignored folder.]")
    text = "\n".join(lines)
    is_bounded = len(text) <= page_size(context.thread)
    return ToolResult(text, metadata={"backend": backend.name, BOUNDED: is_bounded})


def _wanted(args: Grep, context: TurnContext) -> Callable[[str], bool]:
    """A glob may be relative to the path or to the root. One with no slash fits any folder."""
    if not args.glob:
        return functools.cache(context.authority.may_show)
    pattern = args.glob.removeprefix("!").removeprefix("./")
    matches, excludes = name_matcher(pattern), args.glob.startswith("!")

    @functools.cache
    def wanted(path: str) -> bool:
        names = [path.removeprefix(f"{top}/") for top in (args.path, context.workspace.root)]
        is_named = any(map(matches, [*names, posixpath.basename(path)]))
        return is_named != excludes and context.authority.may_show(path)

    return wanted


def _names(found: Sequence[MatchedFile], context: TurnContext) -> list[str]:
    lines = [f"{_name(file, context)} ({len(file.hits)})" for file in found[:MAX_FILES]]
    return lines + _left_out(found[MAX_FILES:])


async def _excerpts(found: Sequence[MatchedFile], args: Grep, context: TurnContext) -> list[str]:
    limit = context.settings.grep_max_matches
    files = found[:limit]
    shares = _fair_shares([len(file.hits) for file in files], limit)

    def choose() -> tuple[list[Excerpt], bool]:
        excerpts = [Excerpt(f, f.hits[:share]) for f, share in zip(files, shares, strict=True)]
        room = page_size(context.thread) // 2
        return excerpts, widen(excerpts, args.pattern, args.context, args.whole, room)

    excerpts, is_all_shown = await trio.to_thread.run_sync(choose, abandon_on_cancel=True)
    unknown = [file.path for file in files if not file.revision]
    revisions = await context.workspace.revisions(unknown) if unknown else {}
    lines = []
    for file, excerpt in zip(files, excerpts, strict=True):
        revision = file.revision or revisions.get(file.path)
        lines.append(
            f"[{_name(file, context)}{f' revision={short(revision)}' if revision else ''}]"
        )
        lines += excerpt.rows()
        if more := len(file.hits) - len(excerpt.hits):
            lines.append(f"[{more} more matches here]")
    if (args.whole or args.context) and not (is_all_shown and all(file.text for file in files)):
        lines.append("[Some matches are shown without the lines around them. Use read_file.]")
    return lines + _left_out(found[limit:])


def _fair_shares(counts: Sequence[int], limit: int) -> list[int]:
    """So that one file with many matches does not crowd out the others."""
    shares = [0] * len(counts)
    for done, index in enumerate(sorted(range(len(counts)), key=counts.__getitem__)):
        shares[index] = min(counts[index], limit // (len(counts) - done))
        limit -= shares[index]
    return shares


def _left_out(files: Sequence[MatchedFile]) -> list[str]:
    count = sum(len(file.hits) for file in files)
    return [f"[{count} more matches in {len(files)} more files. Narrow the search.]"] * bool(files)


def _name(file: MatchedFile, context: TurnContext) -> str:
    return file.path.removeprefix(f"{context.workspace.root}/")
