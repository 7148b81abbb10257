"""Slash commands that are only a prompt: Markdown files, and the prompts of MCP servers.

They are ordinary turns, with the tools and rules that a typed prompt would have.
"""

import functools
import os

from msgspec.structs import replace

from magent.actions.action import Action, Layer
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.content.blocks import Block, Text
from magent.definitions.agents.roster import agents
from magent.definitions.commands.command import MarkdownCommand
from magent.definitions.commands.folders import NamedCommand
from magent.runtime.mail.questions import GetAuthority, GetMcpPrompt
from magent.runtime.mail.requests import TurnRequest
from magent.workspace.mirror.root import definitions_root


def markdown_action(named: NamedCommand) -> Action:
    workflow = functools.partial(_send_file, named)
    layer: Layer = "user" if named.standing == "user" else "project"
    return Action(named.name, named.command.description, workflow, layer, keeps_place=True)


def mcp_action(name: str) -> Action:
    return Action(name, "", _send_servers_prompt, "user", keeps_place=True)


async def _send_file(named: NamedCommand, invocation: Invocation) -> None:
    command, session = named.command, invocation.session
    if named.standing != "user":
        await _refuse_withheld(command, invocation)
    request = _with_prompt(invocation, (Text(command.prompt(invocation.argument)),))
    if command.agent and command.agent in agents(session.scope, invocation.venue.runtime.paths):
        # Under the session's own rules as well, so that naming an agent can only take away.
        options = replace(request.options, agent=command.agent)
        request = replace(request, options=options, ceiling=await session.ask(GetAuthority()))
    invocation.claim(await session.submit(request).outcome)


async def _send_servers_prompt(invocation: Invocation) -> None:
    session = invocation.session
    blocks = await session.ask(GetMcpPrompt(invocation.action.name, invocation.argument))
    invocation.claim(await session.submit(_with_prompt(invocation, blocks)).outcome)


def _with_prompt(invocation: Invocation, blocks: tuple[Block, ...]) -> TurnRequest:
    request = invocation.request
    attachments = (block for block in request.blocks if not isinstance(block, Text))
    return replace(
        request,
        blocks=(*blocks, *attachments),
        part_of=invocation.venue.id,
        metadata=request.metadata | {"action": invocation.action.name},
    )


async def _refuse_withheld(command: MarkdownCommand, invocation: Invocation) -> None:
    """A project's command may be a link to any of its files, `.env` among them."""
    session = invocation.session
    local_root = str(definitions_root(session.scope, invocation.venue.runtime.paths))
    target = os.path.relpath(os.path.realpath(command.path), os.path.realpath(local_root))
    if target != os.path.relpath(command.path, local_root):
        authority = await session.ask(GetAuthority())
        if not authority.may_show(os.path.join(authority.root, target)):
            name = invocation.action.name
            raise MagentError(f"/{name} is a link to {target}, which the rules withhold.", "denied")
