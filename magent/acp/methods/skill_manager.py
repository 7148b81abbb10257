"""The skill manager, for Emacs. Its code is imported at first use."""

import contextlib
from typing import TYPE_CHECKING, Any

from actors.mailbox import ActorDead, MailboxFull
from magent.acp.routing import ClientRequest, Params, method
from magent.config.errors import MagentError
from magent.config.settings import Settings
from magent.runtime.mail.questions import RefreshMenus

if TYPE_CHECKING:
    from magent.definitions.manager.manager import SkillManager


class Named(Params, frozen=True):
    name: str


class Find(Params, frozen=True):
    query: str


class Source(Params, frozen=True):
    source: str
    cwd: str
    skill: str | None = None
    digest: str | None = None  # from the preview that the user confirmed


def _settings(request: ClientRequest, params: Params) -> Settings:
    return request.connection.runtime.settings_for(params.origin)


def _manager(request: ClientRequest, params: Params) -> "SkillManager":
    from magent.definitions.manager.manager import SkillManager  # noqa: PLC0415

    emacs = params.origin.emacs_directory
    paths = request.connection.runtime.paths
    return SkillManager(paths, _settings(request, params), [emacs] if emacs else [])


@method("_magent/skill-manager/find")
async def find(request: ClientRequest, params: Find) -> dict[str, Any]:
    from magent.definitions.manager.remote import find_skills  # noqa: PLC0415

    return {"skills": await find_skills(params.query, _settings(request, params))}


@method("_magent/skill-manager/preview")
async def preview(request: ClientRequest, params: Source) -> dict[str, Any]:
    from magent.definitions.manager.preflight import SeveralSkills  # noqa: PLC0415

    try:
        plan = await _manager(request, params).plan(params.source, params.cwd, params.skill)
    except SeveralSkills as several:
        return {"choices": several.names}
    return {
        "name": plan.provenance.name,
        "digest": plan.provenance.digest,
        "summary": plan.summary(),
        "instructions": plan.package.skill.body,
    }


@method("_magent/skill-manager/install")
async def install(request: ClientRequest, params: Source) -> dict[str, Any]:
    manager = _manager(request, params)
    plan = await manager.plan(params.source, params.cwd, params.skill)
    if plan.provenance.digest != params.digest:
        raise MagentError("The skill changed after its preview. Install it again.", "stale")
    await manager.install(plan)
    await changed.handler(request, params)
    return {"name": plan.provenance.name, "path": plan.destination}


@method("_magent/skill-manager/list")
async def list_installed(request: ClientRequest, params: Params) -> dict[str, Any]:
    return {"skills": await _manager(request, params).installed()}


@method("_magent/skill-manager/delete")
async def delete(request: ClientRequest, params: Named) -> None:
    await _manager(request, params).delete(params.name)
    await changed.handler(request, params)


@method("_magent/skill-manager/changed")
async def changed(request: ClientRequest, params: Params) -> None:
    """Have every open chat, of any client, list its commands again."""
    for session in list(request.connection.runtime.sessions.values()):
        if session.root is session:
            with contextlib.suppress(ActorDead, MailboxFull):
                await session.ask(RefreshMenus())
