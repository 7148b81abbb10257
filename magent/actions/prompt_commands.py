"""Slash commands that are only a prompt: Markdown files, and the prompts of MCP servers.

They are ordinary turns, with the tools and rules that a typed prompt would have.
"""

import functools
import os

from magent.actions.action import Action, Layer
from magent.actions.invocation import Invocation
from magent.config.errors import MagentError
from magent.content.blocks import Text
from magent.definitions.agents.roster import agents
from magent.definitions.commands.command import MarkdownCommand
from magent.definitions.commands.folders import NamedCommand
from magent.runtime.mail.questions import GetAuthority, GetMcpPrompt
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
    agent = ceiling = None
    if command.agent and command.agent in agents(session.scope, invocation.venue.runtime.paths):
        # Under the session's own rules as well, so that naming an agent can only take away.
        agent, ceiling = command.agent, await session.ask(GetAuthority())
    prompt = Text(command.prompt(invocation.argument))
    await invocation.end_with_prompt(prompt, agent=agent, ceiling=ceiling)


async def _send_servers_prompt(invocation: Invocation) -> None:
    asked = GetMcpPrompt(invocation.action.name, invocation.argument)
    await invocation.end_with_prompt(*await invocation.session.ask(asked))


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
