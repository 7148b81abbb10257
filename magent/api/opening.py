"""Opens a session for a client in this process: a Python program, or `magent run`."""

import os
from pathlib import Path

from magent.config.scope import find_scope
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.runtime.link import Client
from magent.runtime.mail.handle import SessionHandle
from magent.runtime.mail.questions import ChooseOptions
from magent.runtime.runtime import Runtime


async def open_session(
    runtime: Runtime, client: Client, directory: str | Path, options: Options, resume: str | None
) -> SessionHandle:
    """A new session in `directory`, or the stored one whose id is `resume`."""
    if not resume:
        cwd = os.path.abspath(os.path.expanduser(directory))
        return runtime.new_session(find_scope(cwd), client, Origin(), options, cwd)
    session = await runtime.resume_session(resume, client, Origin())
    await session.ask(ChooseOptions(options))
    return session
