"""Text that Emacs quotes in a prompt by itself, such as a hunk, as the model may see it."""

from magent.acp.routing import ClientRequest, Params, method
from magent.config.scope import find_scope
from magent.content.credentials import Masker
from magent.editor.origin import Origin
from magent.permissions.grants import Grants
from magent.runtime.turn.preparation import authority_outside_turn
from magent.workspace.host import open_workspace


class ExcerptParams(Params, frozen=True):
    cwd: str
    text: str
    file: str | None = None  # the true name of the file that it quotes, on its own host


@method("_magent/excerpt/screen")
def screen(request: ClientRequest, params: ExcerptParams) -> dict[str, str | None]:
    runtime, origin = request.connection.runtime, params.origin or Origin()
    if params.file:
        scope, settings = find_scope(params.cwd, origin.is_project), runtime.settings_for(origin)
        grants = Grants(runtime.paths, scope)
        root = open_workspace(scope, request.connection.editor).root
        authority = authority_outside_turn(None, scope, settings, grants, origin, root)
        if not authority.may_show(params.file):
            return {"text": None}
    return {"text": Masker(runtime.environment_for(origin)).text(params.text)}
