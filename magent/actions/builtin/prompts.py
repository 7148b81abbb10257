"""Actions that are one prompt each."""

from magent.actions.invocation import Invocation
from magent.actions.registry import Action
from magent.definitions.org import load_prompt


def _prompt_action(name: str, description: str, *tools: str) -> Action:
    async def workflow(invocation: Invocation) -> None:
        prompt = load_prompt(f"actions/{name}")
        if invocation.argument:
            prompt += f"\n\nAdditional instruction:\n{invocation.argument}"
        await invocation.answer(prompt, tools)

    return Action(name, description, workflow, "builtin")


ACTIONS = (_prompt_action("explain", "Explain code or behaviour", "read_file", "grep", "glob"),)
