"""Actions that are one prompt each."""

from magent.actions.action import Action
from magent.actions.invocation import Invocation
from magent.actions.steps.agent import available_tools
from magent.definitions.files.org import load_prompt

_LOOK = ("read_file", "grep", "glob", "bash", "read_tool_output")
_INSPECT = ("emacs_read", "emacs_eval")
_CHANGE = ("write_file", "edit_file")

_ENTRIES = {
    "explain": ("Explain code or behaviour", *_LOOK, *_INSPECT),
    "fix": ("Find a fault's cause and fix it", *_LOOK, *_INSPECT, "emacs_eval_live", *_CHANGE),
    "init": ("Create or refresh AGENTS.md", *_LOOK, *_CHANGE),
    "review": ("Review the current changes", *_LOOK),
    "test": ("Run the tests that matter here", *_LOOK, *_INSPECT, "emacs_eval_live"),
}


def _prompt_action(name: str, description: str, *tools: str) -> Action:
    async def workflow(invocation: Invocation) -> None:
        # Only an instruction can ask a review for changes.
        more = _CHANGE if name == "review" and invocation.argument else ()
        usable = await available_tools(invocation.venue, (*tools, *more))
        await invocation.answer(load_prompt(f"actions/{name}"), usable, append_argument=True)

    return Action(name, description, workflow, "builtin", keeps_place=True)


ACTIONS = tuple(_prompt_action(name, *entry) for name, entry in _ENTRIES.items())
