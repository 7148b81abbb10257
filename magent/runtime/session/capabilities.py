"""Explains a session's capabilities, and switches them."""

import msgspec

from magent.config.paths import Paths
from magent.config.settings import Settings
from magent.content.blocks import Text
from magent.definitions.agents.roster import find_agent
from magent.definitions.skills.activation import OVERRIDES, disabled_by, situation, verdicts
from magent.definitions.skills.capabilities import Activation
from magent.definitions.skills.library import Library
from magent.editor.origin import Origin
from magent.ledger.thread import Thread
from magent.permissions.authority import Authority
from magent.runtime.knowledge import library_of
from magent.runtime.session.state import SessionState
from magent.tools.catalog import catalog


def foresee(
    prompt: str, library: Library, thread: Thread, paths: Paths, settings: Settings, origin: Origin
) -> list[Activation]:
    """The verdict on every capability, were `prompt` sent now from Emacs."""
    scope, options = thread.header.scope, thread.header.options
    root = scope.directory.removeprefix(scope.remote)
    agent = find_agent(options.agent or settings.default_agent, scope, paths)
    rules = Authority(agent.permissions, settings, paths, root, thread, None, agent.restrictions)
    enabled = settings.enable_tools
    tools = [
        name
        for name, tool in catalog().items()
        if rules.offers(tool.key) and (enabled is None or tool.is_among(enabled))
    ]
    now = situation(scope, root, origin, (Text(prompt),))
    return verdicts(library, library.capabilities.values(), now, tools, settings, options, thread)


def last_active(thread: Thread) -> list[Activation]:
    """Those that were active in the latest turn of the conversation."""
    latest = next((turn for turn in reversed(thread.turns) if turn.in_context), None)
    return msgspec.convert(
        latest.metadata.get("capabilities", []) if latest else [], list[Activation]
    )


def toggle(state: SessionState, name: str | None) -> bool:
    """Switch one capability for this session and say if it is now on. None forgets all switches."""
    if name is None:
        state.thread.set_note(OVERRIDES, {})
        return True
    by_settings = not disabled_by(library_of(state).capability(name), state.settings)
    overrides = state.thread.note(OVERRIDES, dict[str, bool]) or {}
    overrides[name] = not overrides.get(name, by_settings)
    state.thread.set_note(OVERRIDES, overrides)
    return overrides[name]
