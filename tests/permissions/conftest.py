import contextlib
import os

import msgspec
import pytest

from magent.config.paths import find_paths
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.content.credentials import Masker
from magent.ledger.store import Store
from magent.ledger.thread import Thread, new_header
from magent.permissions.authority import Authority
from magent.permissions.grants import Grants
from magent.permissions.guards.autorun import AutorunPlaces
from magent.permissions.shell import syntax
from magent.permissions.shell.survey import survey
from magent.permissions.verdict import Access
from magent.tools.calls.accesses import site_of
from magent.workspace.host import open_workspace
from magent.workspace.processes.environment import command_environment


@pytest.fixture
def authority(home, project):
    """Makes the Authority of a new session. Other keywords are settings."""
    paths = find_paths(home)

    def make(agent=None, *, scope=None, ceiling=None, restrictions=(), skills=None, **settings):
        scope = scope or Scope(str(project), True)
        return Authority(
            agent or {},
            msgspec.convert(settings, Settings),
            paths,
            scope.directory.removeprefix(scope.remote),
            Grants(paths, scope, Thread(store, new_header(scope))),
            ceiling,
            restrictions,
            skills,
        )

    with contextlib.closing(Store(paths.ledger)) as store:
        yield make


@pytest.fixture
def on_line(project):
    """The verdict of an Authority on a shell line."""
    workspace = open_workspace(Scope(str(project), True), None)

    async def judge(authority, text):
        environment = command_environment(os.environ, ())
        site = site_of(
            authority, workspace, environment, AutorunPlaces(workspace, environment), Masker({})
        )
        return authority.verdict(Access("bash", line=await survey(await syntax.parse(text), site)))

    return judge
