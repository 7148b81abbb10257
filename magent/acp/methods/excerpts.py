"""Text that Emacs quotes in a prompt by itself, such as a hunk, as the model may see it."""

from magent.acp.routing import ClientRequest, FolderParams, method
from magent.content.credentials import Masker
from magent.permissions.grants import Grants
from magent.runtime.turn.preparation import authority_outside_turn
from magent.workspace.host import open_workspace


class ExcerptParams(FolderParams, frozen=True):
    text: str
    file: str | None = None  # the true name of the file that it quotes, on its own host


@method("_magent/excerpt/screen")
def screen(request: ClientRequest, params: ExcerptParams) -> dict[str, str | None]:
    runtime, origin = request.connection.runtime, params.origin
    if params.file:
        scope, settings = params.scope, runtime.settings_for(origin)
        grants = Grants(runtime.paths, scope)
        root = open_workspace(scope, request.connection.editor).root
        authority = authority_outside_turn(None, scope, settings, grants, origin, root)
        if not authority.may_show(params.file):
            return {"text": None}
    return {"text": Masker(runtime.environment_for(origin)).text(params.text)}
