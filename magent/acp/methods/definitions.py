"""What Emacs's commands for agents, skills and capabilities ask."""

from typing import Literal

from magent.acp.routing import ClientRequest, FolderParams, SessionParams, method
from magent.config.scope import Scope
from magent.config.settings import Settings
from magent.definitions import listings
from magent.definitions.agents.files import agent_text
from magent.definitions.agents.roster import find_agent, roster
from magent.definitions.files.folders import folder
from magent.definitions.listings import Listing
from magent.definitions.skills.explaining import activations_for
from magent.definitions.skills.library import Library, open_library
from magent.ledger.thread import Thread, new_header
from magent.runtime.mail.questions import (
    ExplainCapabilities,
    ListActiveCapabilities,
    SwitchCapability,
)
from magent.workspace.mirror.root import refresh_definitions


class DefinitionQuery(FolderParams, frozen=True):
    session_id: str | None = None
    kind: Literal["agents", "skills", "capabilities"] = "capabilities"
    name: str = ""
    text: str = ""  # a prompt
    hidden: bool = False


class Override(SessionParams, frozen=True):
    name: str | None = None


def _open(request: ClientRequest, query: DefinitionQuery) -> tuple[Scope, Settings, Library]:
    runtime, origin = request.connection.runtime, query.origin
    scope = query.scope
    settings = runtime.settings_for(origin)
    return scope, settings, open_library(scope, runtime.paths, settings, origin)


@method("_magent/definitions/list")
def list_definitions(request: ClientRequest, params: DefinitionQuery) -> Listing:
    scope, settings, library = _open(request, params)
    paths = request.connection.runtime.paths
    if params.kind == "agents":
        return listings.list_agents(roster(scope, paths), paths, params.hidden)
    if params.kind == "skills":
        return listings.list_skills(library)
    return listings.list_capabilities(library, settings)


@method("_magent/definitions/describe")
def describe(request: ClientRequest, params: DefinitionQuery) -> dict[str, str]:
    scope, _, library = _open(request, params)
    if params.kind == "agents":
        paths = request.connection.runtime.paths
        home = f"{scope.root}/.magent" if scope.root else paths.config
        text = agent_text(find_agent(params.name, scope, paths))
        return {"text": text, "folder": f"{home}/agent"}
    if params.kind == "skills":
        return {"text": listings.describe_skill(library.skill(params.name))}
    return {"text": listings.describe_capability(library.capability(params.name))}


@method("_magent/definitions/reload")
async def reload(request: ClientRequest, params: DefinitionQuery) -> Listing:
    connection = request.connection
    scope, settings, _ = _open(request, params)
    await refresh_definitions(scope, connection.runtime.paths, settings, connection.editor)
    folder.cache_clear()
    connection.redraw_menus()
    listing: Listing = list_definitions.handler(request, params)
    return listing


@method("_magent/capabilities/explain")
async def explain(request: ClientRequest, params: DefinitionQuery) -> Listing:
    runtime, origin = request.connection.runtime, params.origin
    if params.session_id:
        session = request.connection.view(params.session_id).session
        return listings.list_verdicts(await session.ask(ExplainCapabilities(params.text, origin)))
    scope, settings, _ = _open(request, params)
    blank = Thread(runtime.store, new_header(scope))
    return listings.list_verdicts(
        activations_for(params.text, origin, blank, runtime.paths, settings)
    )


@method("_magent/capabilities/active")
async def active(request: ClientRequest, params: SessionParams) -> Listing:
    session = request.connection.view(params.session_id).session
    return listings.list_verdicts(await session.ask(ListActiveCapabilities()))


@method("_magent/capabilities/override")
async def override(request: ClientRequest, params: Override) -> dict[str, bool]:
    session = request.connection.view(params.session_id).session
    return {"enabled": await session.ask(SwitchCapability(params.name))}
