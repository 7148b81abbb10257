"""Effort and thinking, as the fields of a request's body."""

from collections.abc import Mapping
from typing import Any

from magent.config.errors import SettingsError
from magent.config.settings import Effort
from magent.ledger.model import Thinking
from magent.providers.request import Model


def merged(*layers: Mapping[str, Any] | None) -> dict[str, Any]:
    """Later layers win, also inside nested tables. None removes a field."""
    result: dict[str, Any] = {}
    for layer in filter(None, layers):
        for name, value in layer.items():
            if value is None:
                result.pop(name, None)
            elif isinstance(value, dict) and isinstance(result.get(name), dict):
                result[name] = merged(result[name], value)
            else:
                result[name] = value
    return result


def without(value: Any, path: str) -> Any:
    """`value`, less what is at a dotted `path`, which reaches into each item of a list."""
    if isinstance(value, list):
        return [without(each, path) for each in value]
    name, _, deeper = path.partition(".")
    if not isinstance(value, dict) or name not in value:
        return value
    rest = without(value[name], deeper) if deeper else None
    return value | {name: rest} if rest else {k: v for k, v in value.items() if k != name}


def takes_effort(model: Model, effort: Effort) -> bool:
    return bool(model.facts.effort_field) and effort in (model.facts.efforts or ())


def body_fields(model: Model, effort: Effort, thinking: Thinking) -> dict[str, Any]:
    """Raises unless the model is sure to honour an explicit `thinking`."""
    facts = model.facts
    modes = facts.thinking or {}
    if facts.reasons is False:
        modes = {"disabled": {}, **modes}
    if thinking != "auto" and thinking not in modes:
        raise SettingsError(
            f"Magent knows no sure way to have thinking {thinking} for {model.name}, so nothing "
            f"was sent. Set thinking to auto, or give this model a `thinking.{thinking}` table "
            "in config.toml, or `reasons = false` if it never thinks."
        )
    if thinking == "disabled":
        return merged(facts.request_options, modes["disabled"])
    level: Any = None
    if effort != "auto" and takes_effort(model, effort):
        level = (facts.efforts or {})[effort]
        for name in reversed((facts.effort_field or "").split(".")):
            level = {name: level}
    switch = modes.get("enabled") if level or thinking == "enabled" else None
    return merged(modes.get("auto"), facts.request_options, switch, level)
