"""Brings a remote project's definitions up to date as one of its sessions opens."""

from magent.acp.connection import Connection
from magent.acp.shell import Shell
from magent.config.errors import MagentError
from magent.config.scope import Scope
from magent.content.events import Notice
from magent.editor.origin import Origin
from magent.workspace.mirror import definitions_root, refresh_definitions


async def mirror_project(
    connection: Connection, shell: Shell, scope: Scope, origin: Origin | None
) -> None:
    """An earlier mirror will do if the host is away. With none, the project's rules are unknown."""
    runtime = connection.runtime
    if scope.remote and (mirror := definitions_root(scope, runtime.paths)):
        settings = runtime.settings.current(origin.settings if origin else {})
        try:
            await refresh_definitions(scope, runtime.paths, settings, connection.editor)
        except MagentError as error:
            if not mirror.exists():
                raise MagentError(f"Cannot open {scope.directory}: {error}", error.code) from None
            shell.show(Notice(f"Using the project's definitions as last read. {error}"))
