"""What the review buffer and the marks ask, about any session, open or only stored."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from magent.acp.routing import ClientRequest, FolderParams, SessionParams, method
from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.credentials import Masker
from magent.content.text import one_line
from magent.ledger.lock import writer_lock
from magent.ledger.model import Header
from magent.ledger.saves import SaveLog
from magent.ledger.store import Store
from magent.permissions.grants import StoredGrants
from magent.runtime.changes.comments import prompt_of, set_comment
from magent.runtime.changes.listing import listing
from magent.runtime.changes.survey import ReviewSurvey
from magent.runtime.changes.verdicts import Judge, Result, Target, stale
from magent.runtime.turn.preparation import authority_outside_turn
from magent.workspace.host import open_workspace
from magent.workspace.protocol import Workspace
from magent.workspace.undo.review.backlog import AWAITING
from magent.workspace.undo.review.hearing import OutsideChange

_RECENT = 200


class Look(SessionParams, frozen=True, kw_only=True):
    buffers: tuple[str, ...] = ()  # files to take as Emacs has them, saved or not


class List(Look, frozen=True):
    only: tuple[str, ...] | None = None


class Decide(Look, frozen=True):
    targets: tuple[Target, ...]


class Annotate(Look, frozen=True):
    target: Target
    text: str


class Base(Look, frozen=True):
    path: str


class ChildRow(Struct, frozen=True):
    id: str
    title: str
    files: int


class _Review:
    """One request's view of a session."""

    def __init__(self, request: ClientRequest, params: Look) -> None:
        self.runtime = runtime = request.connection.runtime
        self.origin = params.origin
        self.chat = self.header = runtime.store.header(params.session_id)
        while self.chat.kind == "child" and self.chat.parent_id:
            self.chat = runtime.store.header(self.chat.parent_id)
        self.backlog = runtime.backlogs.of(self.header.id)
        scope = self.backlog.state.scope = self.backlog.state.scope or self.header.scope
        self.workspace = open_workspace(scope, request.connection.editor)
        settings = runtime.settings_for(self.origin)
        grants = StoredGrants(runtime.paths, self.chat.scope, runtime.store, self.chat.id)
        authority = authority_outside_turn(
            self.chat.options.agent,
            self.chat.scope,
            settings,
            grants,
            self.origin,
            self.workspace.root,
        )
        self.survey = ReviewSurvey(self.backlog, self.workspace, authority.may_show)
        self.buffers = [self.local(path) for path in params.buffers]

    def local(self, path: str) -> str:
        return path.removeprefix(self.workspace.remote)

    def target(self, target: Target) -> Target:
        return replace(target, path=self.local(target.path))

    async def children(self) -> list[ChildRow]:
        """The descendants with changes of their own, as those in a worktree have."""
        rows = []
        for child in _descendants(self.runtime.store, self.header.id):
            if files := self.runtime.store.note(child.id, AWAITING, int):
                backlog = self.runtime.backlogs.of(child.id)
                if await _has_gone(backlog.state.scope or child.scope, self.workspace):
                    backlog.clear()  # it was applied or thrown away
                else:
                    rows.append(ChildRow(child.id, child.title, files))
        return rows

    def judge(self) -> Judge:
        self.refuse_if_open_elsewhere()
        return Judge(self.survey, self.runtime.paths, SaveLog(self.runtime.store))

    def refuse_if_open_elsewhere(self) -> None:
        """The Magent that has the session open would write over our verdicts."""
        if self.chat.id not in self.runtime.sessions:
            with writer_lock(self.runtime.paths.state, self.chat.id):
                pass


@method("_magent/review/latest")
def latest_session(request: ClientRequest, params: FolderParams) -> dict[str, str]:
    """The project's newest session with something to review, or else its newest."""
    store = request.connection.runtime.store
    scope = params.scope
    if not (ids := [header.id for header in store.headers(scope.directory, limit=_RECENT)]):
        raise MagentError(f"Magent has no session in {scope.directory}.", "not_found")
    return {"sessionId": next((id for id in ids if store.note(id, AWAITING, int)), ids[0])}


@method("_magent/review/list")
async def list_changes(request: ClientRequest, params: List) -> dict[str, Any]:
    review = _Review(request, params)
    only = None if params.only is None else set(map(review.local, params.only))
    return {
        "title": review.header.title,
        "children": await review.children(),
        **asdict(await listing(review.survey, only, review.buffers)),
    }


@method("_magent/review/accept")
async def accept(request: ClientRequest, params: Decide) -> Result:
    review = _Review(request, params)
    return await review.judge().decide([*map(review.target, params.targets)], True, review.buffers)


@method("_magent/review/reject")
async def reject(request: ClientRequest, params: Decide) -> Result:
    review = _Review(request, params)
    result = await review.judge().decide([*map(review.target, params.targets)], False, [])
    if review.header.kind == "child" and review.header.parent_id:  # or it would do the work again
        hearing = review.runtime.backlogs.of(review.header.parent_id).hearing
        for path in result.done:
            hearing.report(OutsideChange(review.local(path), None, None, True, is_private=True))
        hearing.save()
    return result


@method("_magent/review/take_back")
async def take_back(request: ClientRequest, params: Look) -> Result:
    return await _Review(request, params).judge().take_back()


@method("_magent/review/base")
async def base_text(request: ClientRequest, params: Base) -> dict[str, bytes]:
    """The file as it would be without the changes."""
    review = _Review(request, params)
    for file in await review.survey.files([review.local(params.path)], review.buffers):
        if not file.is_readable:
            why = file.obstacle or file.secret or "it is binary, or over 2 MB"
            raise MagentError(f"{params.path} cannot be compared: {why}.", "invalid")
        return {"data": file.base or b""}
    raise stale(params.path)


@method("_magent/review/comment")
async def comment(request: ClientRequest, params: Annotate) -> None:
    review = _Review(request, params)
    review.refuse_if_open_elsewhere()
    masker = Masker(review.runtime.environment_for(review.origin))
    target = review.target(params.target)
    await set_comment(review.survey, target, params.text, review.buffers, masker)


@method("_magent/review/prompt")
async def comments_as_prompt(request: ClientRequest, params: Look) -> dict[str, str]:
    review, whose = _Review(request, params), "your changes"
    if not review.backlog.state.comments:
        raise MagentError("There are no comments to send.", "invalid")
    if review.header.kind == "child":
        name = one_line(review.header.title, 60)
        whose = f"the changes of your child agent {name}, in {review.workspace.root}"
    text = await prompt_of(review.survey, review.buffers, whose)
    return {"text": text, "chat": review.chat.id, "directory": review.chat.scope.directory}


@method("_magent/review/sent")
def comments_sent(request: ClientRequest, params: Look) -> None:
    backlog = _Review(request, params).backlog
    backlog.state.comments = []
    backlog.save()
    backlog.announce()


def _descendants(store: Store, parent: str) -> Iterator[Header]:
    for child in store.children(parent):
        yield child
        yield from _descendants(store, child.id)


async def _has_gone(scope: Scope, workspace: Workspace) -> bool:
    try:
        await workspace.kind(scope.directory.removeprefix(scope.remote))
    except FileNotFoundError:
        return True
    return False
