"""Brings a remote project's definitions up to date as one of its sessions opens."""

from magent.acp.routing import ClientRequest, Params
from magent.acp.view.session import SessionView
from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.events import Notice
from magent.workspace.mirror.root import refresh_definitions


async def mirror_project(
    request: ClientRequest, params: Params, scope: Scope, reopening: SessionView | None = None
) -> None:
    """A new session needs the host. An old one can be read, on its old mirror, without it."""
    if not scope.remote:
        return
    runtime = request.connection.runtime
    settings = runtime.settings_for(params.origin)
    try:
        await refresh_definitions(scope, runtime.paths, settings, request.connection.editor)
    except MagentError as error:
        if not reopening:
            raise MagentError(f"Cannot open {scope.directory}: {error}", error.code) from None
        reopening.show(Notice(f"Using the project's definitions as last read. {error}"))
