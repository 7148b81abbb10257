"""Accepting and rejecting changes, and taking that back."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable

import trio
from msgspec import Struct
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.config.paths import Paths
from magent.ledger.saves import SaveLog
from magent.runtime.changes.survey import ChangedFile, ReviewSurvey
from magent.workspace.revisions import compute
from magent.workspace.undo.checkpoints.statuses import folders_above
from magent.workspace.undo.contents import Contents
from magent.workspace.undo.kept import KeptCopies
from magent.workspace.undo.record import FileChange, Modes, TurnRecord
from magent.workspace.undo.restore import restore
from magent.workspace.undo.review import hunks
from magent.workspace.undo.review.backlog import Judgement, Pending
from magent.workspace.undo.review.hearing import OutsideChange
from magent.workspace.undo.routes import routes_to


class Target(Struct, frozen=True):
    path: str
    id: str  # of the file or of one of its hunks, as the user saw it


class Result(Struct):
    done: list[str] = []  # paths
    left: list[str] = []  # a sentence for each file that was left alone


class _Plan(Struct):
    entries: dict[str, Pending | None] = {}
    writes: dict[str, FileChange] = {}  # each runs backwards, as for an undo


def stale(path: str) -> MagentError:
    return MagentError(f"{path} has changed since it was shown. Look at it again.", "stale")


class Judge:
    def __init__(self, survey: ReviewSurvey, paths: Paths, saves: SaveLog) -> None:
        self._survey, self._backlog, self._workspace = survey, survey.backlog, survey.workspace
        self._paths, self._saves = paths, saves

    async def decide(self, targets: list[Target], accept: bool, buffers: list[str]) -> Result:
        chosen: dict[str, set[str]] = defaultdict(set)
        for target in targets:
            chosen[target.path].add(target.id)
        async with self._backlog.lock:
            files = await self._survey.files(chosen, buffers if accept else ())
            work = functools.partial(_plans, files, chosen, accept, self._backlog.contents)
            plans, left = await trio.to_thread.run_sync(work)
            with trio.CancelScope(shield=True):  # files and entries must change together
                private = {file.path for file in files if file.secret}
                left |= await self._carry_out(plans, private)
        await self._backlog.pin()
        return self._result(chosen, left)

    async def take_back(self) -> Result:
        backlog = self._backlog
        async with backlog.lock:
            if not backlog.verdicts:
                raise MagentError("There is nothing to take back.", "invalid")
            verdict, writes, left = backlog.verdicts[-1], {}, {}
            route = await routes_to(self._workspace, list(verdict.writes))
            for path, change in verdict.writes.items():
                await route(path).check_buffers(path)  # the user can save, and try again
                await trio.lowlevel.checkpoint()
                try:
                    writes[path] = await self._reinstating(path, change)
                except (MagentError, OSError) as error:
                    left[path] = str(error)
            for path, entry in verdict.after.items():
                if _spans(backlog.state.files.get(path)) != _spans(entry):
                    left[path] = "the agent has changed it since"
            with trio.CancelScope(shield=True):
                left |= await self._write({p: c for p, c in writes.items() if p not in left})
                for path in verdict.before.keys() - left.keys():
                    backlog.set(path, verdict.before[path])
                    if write := writes.get(path):
                        is_private = path in verdict.private
                        report = OutsideChange(
                            path, write.after, write.before, is_private=is_private
                        )
                        backlog.hearing.report(report)
                backlog.verdicts.pop()
                self._finish(verdict.before)
        await backlog.pin()
        return self._result(verdict.before, left)

    async def _carry_out(self, plans: dict[str, _Plan], private: Collection[str]) -> dict[str, str]:
        backlog, state = self._backlog, self._backlog.state
        left = await self._write({p: c for plan in plans.values() for p, c in plan.writes.items()})
        verdict = Judgement({}, {}, {}, list(private))
        for plan in plans.values():
            for path, entry in plan.entries.items():
                if path in left:
                    continue
                verdict.before[path], state.judged[path] = state.files[path], state.turn
                backlog.set(path, entry)
                verdict.after[path] = state.files.get(path)
                if write := plan.writes.get(path):
                    verdict.writes[path] = write
                    backlog.hearing.report(
                        OutsideChange(path, write.after, write.before, True, path in private)
                    )
        if verdict.before:
            backlog.verdicts.append(verdict)
        self._finish(verdict.before)
        return left

    async def _reinstating(self, path: str, change: FileChange) -> FileChange:
        """The write that brings back what was rejected, beside any edits made since."""
        now, contents = await self._workspace.read(path), self._backlog.contents

        def plan() -> FileChange:
            wanted, clashes = hunks.carry(
                contents.get(change.after), contents.get(change.before), now
            )
            if clashes:
                raise MagentError("those lines have changed since")
            return FileChange(contents.put(wanted), contents.put(now), change.modes[::-1])

        return await compute(len(now or b""), plan)

    async def _write(self, writes: dict[str, FileChange]) -> dict[str, str]:
        """Returns why each file that was left alone was."""
        if not writes:
            return {}
        kept = KeptCopies(self._paths, self._workspace.root)
        record = TurnRecord(0, writes, self._folders_of(writes))
        restored = await restore(self._workspace, self._backlog.contents, kept, record, False)
        self._backlog.left_as |= {path: change.before for path, change in restored.done.items()}
        if not self._workspace.remote:
            for path in restored.done:
                self._saves.wrote("review", path)
        return restored.left

    def _folders_of(self, writes: dict[str, FileChange]) -> dict[str, Modes]:
        """Those that came or went with the files."""
        whole = (path for path, c in writes.items() if None in (c.before, c.after))
        if not (above := {folder for path in whole for folder in folders_above(path)}):
            return {}
        records = reversed(self._backlog.records())  # so that the earliest counts
        return {f: modes for each in records for f, modes in each.folders.items() if f in above}

    def _finish(self, paths: Iterable[str]) -> None:
        self._backlog.save_verdicts()
        self._backlog.hearing.save()
        self._backlog.announce(paths)

    def _result(self, paths: Iterable[str], left: dict[str, str]) -> Result:
        remote, inside = self._workspace.remote, f"{self._workspace.root}/"
        return Result(
            [remote + path for path in paths if path not in left],
            [f"Left {path.removeprefix(inside)} alone: {why}" for path, why in left.items()],
        )


def _spans(entry: Pending | None) -> object:
    return entry and entry.spans


def _plans(
    files: list[ChangedFile], chosen: dict[str, set[str]], accept: bool, contents: Contents
) -> tuple[dict[str, _Plan], dict[str, str]]:
    plans, left = {}, dict.fromkeys(chosen, "it has changed since it was shown")
    for file in files:
        ids, known = chosen[file.path], {hunk.id for hunk in file.all_hunks}
        if file.obstacle and not accept:
            left[file.path] = file.obstacle
        elif file.id in ids or (ids == known and None in (file.base, file.now)):
            plans[file.path] = _whole(file, accept, contents)
        elif ids <= known:
            plans[file.path] = _part(file, ids, accept, contents)
    return plans, {path: why for path, why in left.items() if path not in plans}


def _whole(file: ChangedFile, accept: bool, contents: Contents) -> _Plan:
    plan, source = _Plan({file.path: None}), file.source
    if source:
        plan.entries[source.path] = None
    if not accept:
        now = contents.put(file.now)
        base = contents.put(file.base, like=file.now)
        plan.writes[file.path] = FileChange(None if source else base, now, file.pending.modes)
        if source:
            plan.writes[source.path] = FileChange(base, None, source.pending.modes)
    return plan


def _part(file: ChangedFile, ids: set[str], accept: bool, contents: Contents) -> _Plan:
    """Accepting brings a hunk into the base. Rejecting takes it out of the file."""
    (old, new), plan = file.lines, _Plan()
    places = [hunks.extent(hunk.edits) for hunk in file.all_hunks if hunk.id in ids]
    now = contents.put(file.now)
    if accept:
        text = hunks.spliced(old, [(e.start, e.end, new[e.new_start : e.new_end]) for e in places])
        base, tip = contents.put(text, like=file.now), now
    else:
        text = hunks.spliced(new, [(e.new_start, e.new_end, old[e.start : e.end]) for e in places])
        base, tip = contents.put(file.base, like=file.now), contents.put(text, like=file.now)
        plan.writes[file.path] = FileChange(tip, now)
    if source := file.source:
        plan.entries[source.path], base = replace(source.pending, spans=((base, None),)), None
    edited = tuple(hunk.key for hunk in file.all_hunks if hunk.is_edited)
    plan.entries[file.path] = replace(file.pending, spans=((base, tip),), edited=edited)
    return plan
