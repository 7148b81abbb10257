"""Assembles the system message from its layers."""

from collections.abc import Collection

from msgspec import Struct

from magent.content.blocks import Block
from magent.content.messages import ToolUse, UserMessage
from magent.definitions.agents import Agent
from magent.definitions.org import load_prompt
from magent.ledger.model import Options
from magent.tools.context import TurnContext


class Layer(Struct, frozen=True):
    name: str
    source: str
    text: str


class Prompt:
    """Fixed for a turn. It holds no clock or random value, so that provider caches hit."""

    def __init__(self, layers: list[Layer]) -> None:
        self.layers = layers
        self.system = "\n\n".join(layer.text for layer in layers if layer.text)

    async def after_tools(self, uses: list[ToolUse]) -> UserMessage | None:
        """Instructions that these calls brought into view."""
        return None


async def assemble(
    context: TurnContext,
    agent: Agent,
    options: Options,
    blocks: tuple[Block, ...],
    skills: tuple[str, ...],
    tools: Collection[str],
) -> Prompt:
    place = load_prompt("project", root=context.workspace.root)
    return Prompt(
        [
            Layer("system", "prompts/system.org", load_prompt("system")),
            Layer("agent", agent.name, agent.prompt),
            Layer("project", "prompts/project.org", place),
            Layer("trust", "prompts/trust.org", load_prompt("trust")),
        ]
    )
