"""Explains a session's capabilities, and switches them."""

import msgspec

from magent.config.paths import Paths
from magent.config.settings import Settings
from magent.content.blocks import Text
from magent.definitions.agents.roster import find_agent
from magent.definitions.skills.activation import OVERRIDES, disabled_by, situation, verdicts
from magent.definitions.skills.capabilities import Activation, Capability
from magent.definitions.skills.library import open_library
from magent.editor.origin import Origin
from magent.ledger.thread import Thread
from magent.permissions.authority import Authority
from magent.permissions.grants import Grants
from magent.tools.catalog import offered


def activations_for(
    prompt: str, origin: Origin, thread: Thread, paths: Paths, settings: Settings
) -> list[Activation]:
    """How every capability would fare, were `prompt` sent now from Emacs."""
    scope, options = thread.header.scope, thread.header.options
    root, library = (
        scope.directory.removeprefix(scope.remote),
        open_library(scope, paths, settings, origin),
    )
    agent = find_agent(options.agent or settings.default_agent, scope, paths)
    grants = Grants(paths, scope)
    authority = Authority(
        agent.permissions, settings, paths, root, grants, None, agent.restrictions
    )
    tools = offered(authority, has_editor=True, from_servers={}, wanted=None)
    now = situation(scope, root, origin, (Text(prompt),))
    return verdicts(library, library.capabilities.values(), now, tools, settings, options, thread)


def last_active(thread: Thread) -> list[Activation]:
    """Those that were active in the latest turn of the conversation."""
    latest = next((turn for turn in reversed(thread.turns) if turn.in_context), None)
    stored = latest.metadata.get("capabilities", []) if latest else []
    return msgspec.convert(stored, list[Activation])


def switch(capability: Capability, thread: Thread, settings: Settings) -> bool:
    """Switch it for this session, and say if it is now on."""
    overrides = thread.note(OVERRIDES, dict[str, bool]) or {}
    is_on = not overrides.get(capability.name, not disabled_by(capability, settings))
    thread.set_note(OVERRIDES, overrides | {capability.name: is_on})
    return is_on


def forget_switches(thread: Thread) -> None:
    thread.set_note(OVERRIDES, {})
