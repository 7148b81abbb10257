"""A project's `.mcp.json`, in Claude Code's format. Its servers start only once it is trusted."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec import Struct

from magent.config import other_agents
from magent.config.errors import MagentError
from magent.config.mcp import McpServer
from magent.config.other_agents import MCP_FILE
from magent.config.paths import Paths
from magent.config.scope import Scope
from magent.content.text import printable
from magent.permissions import trust
from magent.workspace.disk import open_regular
from magent.workspace.mirror.root import definitions_root

_MAX_BYTES = 2**20
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class ProjectServers(Struct, frozen=True):
    configs: dict[str, McpServer] = {}
    notes: tuple[str, ...] = ()  # why the file, or a server in it, is not used


class _File(Struct, frozen=True, rename="camel"):
    mcp_servers: dict[str, Any]


class _Entry(Struct, frozen=True):
    type: Literal["stdio", "http", "streamable-http", "sse"] = "stdio"
    command: str = ""
    args: tuple[str | int, ...] = ()
    env: dict[str, str | int] = {}
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False


def project_servers(scope: Scope, paths: Paths, environment: Mapping[str, str]) -> ProjectServers:
    root = definitions_root(scope, paths)
    path = f"{root}/{MCP_FILE}"
    if not root or not os.access(path, os.F_OK) or not other_agents.are_used(paths):
        return ProjectServers()
    try:
        with open_regular(path) as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise ValueError(f"it is over {_MAX_BYTES >> 20} MB")
        entries = msgspec.convert(json.loads(data), _File).mcp_servers
    except json.JSONDecodeError as error:
        why = f"it is not strict JSON at line {error.lineno} ({error.msg})"
        return ProjectServers(notes=(f"Skipped {MCP_FILE}: {why}.",))
    except (MagentError, OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        return ProjectServers(notes=(printable(f"Skipped {MCP_FILE}: {error}."),))
    if entries and not trust.approved(scope, paths).covers(path, data):
        why = f"{MCP_FILE} is new or changed, so its servers are off. Review it with `/trust`."
        return ProjectServers(notes=(why,))
    configs, notes = {}, []
    variables = {"CLAUDE_PROJECT_DIR": scope.directory, **environment}
    for name, entry in entries.items():
        try:
            configs[name] = _as_setting(msgspec.convert(entry, _Entry), variables, scope)
        except (ValueError, msgspec.ValidationError) as error:
            notes.append(printable(f"Skipped the server {name} in {MCP_FILE}: {error}."))
    return ProjectServers(configs, tuple(notes))


def _as_setting(entry: _Entry, variables: Mapping[str, str], scope: Scope) -> McpServer:
    def value(found: re.Match[str]) -> str:
        if found[2] is not None:
            return variables.get(found[1]) or found[2]
        if found[1] not in variables:
            raise ValueError(f"set the variable {found[1]}")
        return variables[found[1]]

    def expanded(text: str | int) -> str:
        return _VARIABLE.sub(value, str(text))

    if entry.command and scope.remote:
        raise ValueError("it is a program for the project's host, and servers run on this one")
    return McpServer(
        command=expanded(entry.command) or None,
        args=tuple(map(expanded, entry.args)),
        env={name: expanded(text) for name, text in entry.env.items()},
        in_project=True,  # its paths are relative to the project, which the user trusts
        url=expanded(entry.url) or None,
        transport="sse" if entry.type == "sse" else "http",
        headers={name: expanded(text) for name, text in entry.headers.items()},
        enabled=not entry.disabled,
    )
