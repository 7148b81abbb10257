"""From an agent Step's options to the turn that it submits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

import msgspec
from msgspec.structs import replace

from magent.actions.steps import AgentError
from magent.config.errors import MagentError
from magent.content.blocks import Block, Resource, Text
from magent.editor.actions import Buffers, TakeSnapshots
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.runtime.mail.messages import TurnRequest
from magent.runtime.session.mcp_servers import mcp_tools
from magent.runtime.session.state import SessionState
from magent.tools.catalog import catalog

if TYPE_CHECKING:
    from magent.actions.invocation import Invocation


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


async def available_tools(state: SessionState, names: Sequence[str]) -> tuple[str, ...]:
    """Those of `names` that exist, are enabled and can run here. Agents may deny some later."""
    tools, enabled = catalog(), state.settings.enable_tools
    if any(name.startswith("mcp__") for name in names):
        tools = tools | await mcp_tools(state)
    return tuple(
        name
        for name in names
        if (tool := tools.get(name))
        and (state.link.editor or not tool.needs_editor)
        and (enabled is None or tool.is_among(enabled))
    )


async def turn_request(
    invocation: "Invocation", label: str, prompt: str, tools: Sequence[str], options: ModelOptions
) -> TurnRequest:
    state, request = invocation.state, invocation.request
    if missing := sorted(set(tools) - set(await available_tools(state, tools))):
        raise AgentError(
            f"{label}: these tools are unknown or unavailable here: {', '.join(missing)}.",
            "unknown_tool",
        )
    if options.get("append_argument") and invocation.argument:
        prompt += f"\n\nAdditional instruction:\n{invocation.argument}"
    if not prompt.strip():
        raise AgentError(f"{label}: the prompt is empty.", "invalid")
    try:
        chosen = {key: options.get(key) for key in ("agent", "model", "effort", "thinking")}
        frozen = msgspec.convert(chosen, Options)
        snapshots = await _snapshots(state, options.get("buffers", ()))
    except (msgspec.ValidationError, MagentError) as error:
        raise AgentError(f"{label}: {error}", "invalid") from error
    attachments = (block for block in request.blocks if not isinstance(block, Text))
    return replace(
        request,
        blocks=(Text(prompt), *snapshots, *options.get("resources", ()), *attachments),
        origin=options.get("origin") or invocation.origin,
        options=frozen.over(request.options),
        tools=tuple(tools),
        skills=(*request.skills, *options.get("skills", ())),
        metadata=request.metadata | {"action": invocation.action.name, "step": label},
    )


async def _snapshots(state: SessionState, patterns: Sequence[Buffers]) -> list[Resource]:
    if not patterns or (not state.link.editor and all(p.required is False for p in patterns)):
        return []
    taken = await state.link.ask(TakeSnapshots(tuple(patterns), state.scope.root))
    return [Resource(snapshot.uri, snapshot.text) for snapshot in taken]
