"""From an agent Step's options to the turn that it submits."""

from collections.abc import Sequence
from typing import TypedDict

import msgspec
from msgspec.structs import replace

from magent.actions.action import ActionCall
from magent.actions.steps import AgentError
from magent.actions.venue import Venue
from magent.config.errors import MagentError
from magent.content.blocks import Block, Resource, Text
from magent.editor.actions import Buffers, ProvideContext, TakeSnapshots
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.runtime.mail.questions import GetMcpTools
from magent.runtime.mail.requests import TurnRequest
from magent.tools.catalog import is_from_server, usable


class ModelOptions(TypedDict, total=False):
    agent: str | None
    model: str | None
    effort: str | None
    thinking: str | None
    skills: Sequence[str]
    buffers: Sequence[Buffers]
    resources: Sequence[Block]
    append_argument: bool
    origin: Origin | None  # in place of the invocation's


async def available_tools(venue: Venue, names: Sequence[str]) -> tuple[str, ...]:
    """Those of `names` that exist, are enabled and can run here. Agents may deny some later."""
    from_servers = await venue.session.ask(GetMcpTools()) if any(map(is_from_server, names)) else {}
    return tuple(filter(usable(venue.settings, bool(venue.user.editor), from_servers).get, names))


async def turn_request(
    venue: Venue,
    call: ActionCall,
    label: str,
    prompt: str,
    tools: Sequence[str],
    options: ModelOptions,
) -> TurnRequest:
    request = call.request
    if missing := sorted(set(tools) - set(await available_tools(venue, tools))):
        raise AgentError(
            f"{label}: these tools are unknown or unavailable here: {', '.join(missing)}.",
            "unknown_tool",
        )
    if options.get("append_argument") and call.argument:
        prompt += f"\n\nAdditional instruction:\n{call.argument}"
    if not prompt.strip():
        raise AgentError(f"{label}: the prompt is empty.", "invalid")
    try:
        chosen = {key: options.get(key) for key in ("agent", "model", "effort", "thinking")}
        frozen = msgspec.convert(chosen, Options)
        snapshots = await _snapshots(venue, options.get("buffers", ()))
    except (msgspec.ValidationError, MagentError) as error:
        raise AgentError(f"{label}: {error}", "invalid") from error
    origin = options.get("origin") or request.origin or venue.user.origin
    return replace(
        request,
        blocks=(Text(prompt), *snapshots, *options.get("resources", ()), *call.attachments),
        origin=await _with_context_for(prompt, origin, venue),
        options=frozen.over(request.options),
        tools=tuple(tools),
        skills=(*request.skills, *options.get("skills", ())),
        metadata=request.metadata | {"action": call.action.name, "step": label},
    )


async def _with_context_for(prompt: str, origin: Origin, venue: Venue) -> Origin:
    if not venue.user.editor:
        return origin
    scope, buffer = venue.session.scope, origin.buffer_name
    asked = ProvideContext(prompt, buffer, scope.directory, scope.is_project, venue.session.id)
    return replace(origin, context_blocks=await venue.user.link.ask(asked))


async def _snapshots(venue: Venue, patterns: Sequence[Buffers]) -> list[Resource]:
    if not patterns or (not venue.user.editor and all(p.required is False for p in patterns)):
        return []
    taken = await venue.user.link.ask(TakeSnapshots(tuple(patterns), venue.session.scope.root))
    return [Resource(snapshot.uri, snapshot.text) for snapshot in taken]
