"""Agent files: Magent's own, Claude Code's and OpenCode's."""

import json
import re
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta

from magent.config.settings import Count, Effort
from magent.content.text import valid_unicode
from magent.definitions.agents.agent import Agent, Mode, name_of
from magent.definitions.agents.rules import read_permissions, read_restrictions
from magent.definitions.files.errors import DefinitionError
from magent.definitions.files.frontmatter import Document, parse
from magent.definitions.files.tool_names import permission_key
from magent.ledger.model import Options

_EFFORT_ALIASES = {
    "default": "auto",
    "provider-default": "auto",
    "x-high": "xhigh",
    "extra-high": "xhigh",
    "max": "xhigh",
}
_RULE_KEY = "(?:dis)?allowed[-_]?[tT]ools|tools|permissions?|restrictions"
_RULE_LINE = rf"(?m)^[ \t]*({_RULE_KEY})[ \t]*:"
_GARBLED_RULE = rf"(?mi)^(?:(?:{_RULE_KEY})[ \t]*[=\uff1a]|(?:dis)?allowed tools[ \t]*:)"


def read_agent(path: str, data: bytes) -> Agent:
    if (name := name_of(path)) != valid_unicode(name):
        raise DefinitionError("its name is not UTF-8; rename it")
    file = parse(data)
    _refuse_stray_rules(file)
    warnings: list[str] = []

    def tuning(kind: Any, *keys: str) -> Any:
        """A value that the agent can do without."""
        try:
            return next((file.typed(key, kind) for key in keys if key in file), None)
        except DefinitionError as error:
            warnings.append(f"{error}; it is ignored")
            return None

    def choice(value: str, key: str, choices: tuple[str, ...]) -> Any:
        if value and value not in choices:
            warnings.append(f"`{key}` is one of {', '.join(choices)}; {value!r} is ignored")
        return value if value in choices else None

    effort = (file.word("effort") or file.word("reasoningEffort")).lower()
    effort = _EFFORT_ALIASES.get(effort, effort)
    return Agent(
        name=name,
        description=file.text("description"),
        mode=choice(file.word("mode").lower(), "mode", get_args(Mode)) or "all",
        hidden=file.switch("hidden"),
        disabled=file.switch("disable"),
        prompt=file.body,
        permissions=read_permissions(file, warnings),
        restrictions=read_restrictions(file, warnings),
        options=Options(
            model=_model(file.word("model")),
            effort=choice(effort, "effort", get_args(Effort)),
            temperature=tuning(Annotated[float, Meta(ge=0, le=2)], "temperature"),
            top_p=tuning(Annotated[float, Meta(ge=0, le=1)], "top-p"),
        ),
        request_options=_as_json(tuning(dict[str, Any], "options") or {}),
        steps=tuning(Count, "steps", "maxSteps", "maxTurns"),
        path=path,
        source=data,
        warnings=tuple(warnings),
    )


def agent_text(agent: Agent) -> str:
    """A file that loads as `agent`."""
    if agent.source:
        return agent.source.decode("utf-8-sig")
    fields = {
        "description": agent.description,
        "mode": agent.mode,
        "hidden": agent.hidden,
        "permissions": agent.permissions,
        "restrictions": agent.restrictions,
    }
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items() if value)
    return f"---\n{header}---\n{agent.prompt}\n"


def _refuse_stray_rules(file: Document) -> None:
    """A restriction in the wrong place must not be taken for prose."""
    if file.header is None:
        if (stray := re.search(_RULE_LINE, file.body)) and re.search(r"(?m)^[ \t]*---", file.body):
            raise DefinitionError(f"`{stray[1]}` has no effect unless the file starts with ---")
        return
    if garbled := re.search(_GARBLED_RULE, file.header):
        raise DefinitionError(f"`{garbled[0]}` has no effect; write one word and a plain colon")
    for key in re.findall(_RULE_LINE, file.header):
        if key not in file and not _is_nested(key, file):
            raise DefinitionError(f"`{key}` is indented; start it at the beginning of its line")
        if key in file and file.value(key) is None and any(map(permission_key, file)):
            raise DefinitionError(f"`{key}` is empty; indent the rules that belong to it")


def _is_nested(key: str, file: Document) -> bool:
    options = file.value("options")
    return isinstance(options, dict) and key in options


def _model(name: str) -> str | None:
    """A word such as `haiku` is kept: what it means depends on the provider in use."""
    name = name.lower() if name.isalpha() else name
    return None if name in ("", "inherit") else name


def _as_json(options: dict[str, Any]) -> Any:
    try:
        return msgspec.json.decode(msgspec.json.encode(options))
    except (TypeError, ValueError) as error:
        raise DefinitionError(f"`options` cannot be sent as JSON ({error})") from None
