"""The user's comments on hunks, and the prompt that sends them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from magent.content.credentials import Masker
from magent.content.markdown import fenced
from magent.content.text import printable, shorten
from magent.runtime.changes.survey import ChangedFile, ReviewSurvey
from magent.runtime.changes.verdicts import Target, stale
from magent.workspace.undo.review.backlog import Comment
from magent.workspace.undo.review.hunks import hunk_text, lines_of

_QUOTED = 4_000


def placed(comments: Iterable[Comment], files: Iterable[ChangedFile]) -> Iterator[Comment]:
    """Each with the id and line that its hunk has now. A comment outlives its hunk."""
    by_path = {file.path: file for file in files}
    for comment in comments:
        file, key = by_path.get(comment.path), comment.id.partition(":")[0]
        if file and key == "file":
            yield replace(comment, id=file.id)
        elif alike := [hunk for hunk in (file.all_hunks if file else ()) if hunk.key == key]:
            _, line, id = min((abs(each.line - comment.line), each.line, each.id) for each in alike)
            yield replace(comment, id=id, line=line)
        else:
            yield comment


async def set_comment(
    survey: ReviewSurvey, target: Target, text: str, buffers: list[str], masker: Masker
) -> None:
    """A blank text removes the comment."""
    files, state = await survey.files([target.path], buffers), survey.backlog.state
    comments = {(each.path, each.id): each for each in placed(state.comments, files)}
    place = target.path, target.id
    if text.strip():
        comment = comments.get(place) or _new_comment(files, target, masker)
        comments[place] = replace(comment, text=text.strip())
    else:
        comments.pop(place, None)
    state.comments = list(comments.values())
    survey.backlog.save()
    survey.backlog.announce([target.path])


async def prompt_of(survey: ReviewSurvey, buffers: list[str], whose: str) -> str:
    comments = survey.backlog.state.comments
    files = await survey.files({comment.path for comment in comments}, buffers)
    parts = [f"My comments on {whose}. Please deal with each."]
    for comment in sorted(placed(comments, files), key=lambda each: (each.path, each.line)):
        name = printable(comment.path.removeprefix(f"{survey.workspace.root}/"))
        place = f"{name}:{comment.line}" if comment.line else name
        quote = [fenced(comment.quote, "diff")] if comment.quote else []
        parts.append("\n".join([f"`{place}`", *quote, comment.text]))
    return "\n\n".join(parts)


def _new_comment(files: list[ChangedFile], target: Target, masker: Masker) -> Comment:
    for file in files:
        if target.id.startswith("file:"):
            return Comment(file.path, file.id, 0, "", "")
        for hunk in (each for each in file.all_hunks if each.id == target.id):
            # Whole texts are masked, as a part of a key is not recognised on its own.
            old, new = (lines_of(masker.mask(data or b"")) for data in (file.base, file.now))
            lines = hunk_text(hunk.edits, old, new, context=1).partition("\n")[2]
            quote = printable(shorten(lines, _QUOTED))
            return Comment(file.path, hunk.id, hunk.line, quote, "")
    raise stale(target.path)
