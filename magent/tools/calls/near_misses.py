"""Calls that are almost right. One whose meaning is plain is mended; the rest are told the cure."""

import difflib
import functools
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.text import decode_json
from magent.content.tools import ToolCall
from magent.tools.kit.tool import RawTool, Tool, Tools

Schema = dict[str, Any]

# What other agents call each parameter, and so what models write.
_PARAMETERS = {
    "path": ("file_path", "filepath", "file", "filename", "target_file", "absolute_path"),
    "content": ("file_text", "contents", "text"),
    "old_text": ("old_string", "old_str"),
    "new_text": ("new_string", "new_str"),
    "expected_revision": ("revision",),
    "start_line": ("offset",),
    "line_count": ("limit",),
    "pattern": ("query", "regex"),
    "glob": ("include",),
    "command": ("cmd",),
    "background": ("run_in_background", "is_background"),
    "agent": ("subagent_type",),
    "plan": ("todos",),
    "step": ("content",),
    "choices": ("options",),
}
_DESCRIPTIVE = ("description", "explanation", "justification", "purpose", "thought", "active_form")
_FOLDERS = ("workdir", "cwd", "directory", "dir_path", "working_directory")
_TOOLS = {
    "bash": ("shell", "exec_command", "run_shell_command", "execute_command", "run_terminal_cmd"),
    "read_file": ("read", "view", "cat"),
    "write_file": ("write", "create_file", "write_to_file"),
    "edit_file": ("edit", "multi_edit", "apply_patch", "str_replace", "replace"),
    "glob": ("ls", "list", "list_dir", "list_directory", "list_files", "find"),
    "grep": ("search", "search_files", "grep_search"),
    "web_open": ("web_fetch", "webfetch", "fetch"),
    "spawn_agent": ("task", "agent"),
    "update_plan": ("todo_write", "todowrite"),
}
_LONGEST_TIMEOUT = 3600
_ANY = msgspec.json.Decoder()


def mended(call: ToolCall, tools: Tools) -> ToolCall:
    """The call as it was meant. It is what the rules, the hooks and the user then see."""
    if not (tool := tools.get(call.name)):
        return call
    is_raw = isinstance(tool, RawTool)
    schema = tool.spec.parameters if is_raw else _schema(tool)
    given = _decoded(call.arguments)
    try:
        meant = _Mender(schema, renames=not is_raw).mend(given, schema)
    except RecursionError:  # a server's schema may be a list of itself
        return call
    return call if meant == given else replace(call, arguments=msgspec.json.encode(meant).decode())


def parsed(call: ToolCall, tools: Tools, usual_timeout: float) -> tuple[Tool[Any], Any]:
    """The tool and its arguments. An error says what to send instead."""
    if not (tool := tools.get(call.name)):
        guess = f" Call {meant} instead." if (meant := _nearest(call.name, tools)) else ""
        names = ", ".join(tools) or "none"
        raise MagentError(f"No tool {call.name!r} here.{guess} You have: {names}.", "unknown_tool")
    try:
        arguments = tool.parse(call.arguments)
    except MagentError as error:
        raise MagentError(_about_the_folder(call, tool) or str(error), error.code) from None
    timeout, longest = (
        getattr(arguments, "timeout", None) or 0,
        max(_LONGEST_TIMEOUT, usual_timeout),
    )
    if timeout > longest and not getattr(arguments, "background", False):
        longer = "use `background`" if hasattr(arguments, "background") else "call again"
        raise MagentError(
            f"Not run: `timeout` is in seconds, so {timeout:g} is {timeout / 3600:.2g} hours. "
            f"If you meant milliseconds, send {timeout / 1000:g}. For over {longest:g}, {longer}.",
            "invalid_arguments",
        )
    return tool, arguments


class _Mender:
    """Only Magent's own tools have names mended: an MCP server may take more than it lists."""

    def __init__(self, root: Schema, renames: bool) -> None:
        self._definitions, self._renames = root.get("$defs"), renames

    def mend(self, value: Any, schema: Any) -> Any:
        schema = self._resolved(schema)
        kind = schema.get("type")
        if isinstance(value, str) and kind in ("array", "object"):
            value = inner if isinstance(inner := _decoded(value), list | dict) else value
        if kind == "array" and isinstance(value, list | dict):
            items = value if isinstance(value, list) else [value]
            return [self.mend(item, schema.get("items")) for item in items]
        properties = schema.get("properties")
        if not (isinstance(value, dict) and isinstance(properties, dict)):
            return value
        fields = _renamed(value, properties) if self._renames else value
        return {
            name: self.mend(each, properties.get(name))
            for name, each in fields.items()
            if each is not None or not self._null_means_default(name, schema)
        }

    def _null_means_default(self, name: str, schema: Schema) -> bool:
        if isinstance(required := schema.get("required"), list) and name in required:
            return False
        # To an MCP tool that takes null, null may mean "clear it".
        described = schema["properties"].get(name)
        kind = described.get("type") if isinstance(described, dict) else None
        return self._renames or (isinstance(kind, str) and kind != "null")

    def _resolved(self, schema: Any) -> Schema:
        """What `schema` refers to, or its one alternative to null."""
        match schema:
            case {"anyOf": [only, {"type": "null"}] | [{"type": "null"}, only]}:
                return self._resolved(only)
            case {"$ref": str(reference)} if isinstance(self._definitions, dict):
                schema = self._definitions.get(reference.rpartition("/")[2])
        return schema if isinstance(schema, dict) else {}


def _renamed(given: dict[str, Any], properties: Schema) -> dict[str, Any]:
    """A name is left alone if what it stands for is there too, so that the call is refused."""
    fields = {name: value for name, value in given.items() if name in properties}
    for name, value in given.items():
        if name in properties or value is None:
            continue
        plain = _snake_case(name)
        if plain in _DESCRIPTIVE:
            if "reason" in properties and isinstance(value, str):
                fields["reason"] = fields.get("reason") or value
            continue
        meant = next((p for p in properties if plain in (p, *_PARAMETERS.get(p, ()))), name)
        if plain == "timeout_ms" and "timeout" in properties and type(value) in (int, float):
            meant, value = "timeout", min(value, 1e15) / 1000
        elif meant == "start_line" and value == 0:
            value = 1
        elif meant == "choices" and isinstance(value, list):
            value = [each.get("label", each) if isinstance(each, dict) else each for each in value]
        fields[meant if fields.get(meant) in (None, value) else name] = value
    return fields


def _about_the_folder(call: ToolCall, tool: Tool[Any]) -> str | None:
    given = _decoded(call.arguments)
    names = [n for n in given if _snake_case(n) in _FOLDERS] if isinstance(given, dict) else []
    if not names or isinstance(tool, RawTool):
        return None
    takes = tool.arguments.__struct_fields__
    if names[0] in takes or not {"command", "path"} & set(takes):
        return None
    cure = "Begin the command with `cd FOLDER &&`" if "command" in takes else "Put it in `path`"
    return f"Not run: {tool.name} has no `{names[0]}`. {cure}."


def _nearest(name: str, tools: Tools) -> str | None:
    plain = _snake_case(name[:100].rpartition(".")[2])
    known = (ours for ours in tools if plain in (ours, *_TOOLS.get(ours, ())))
    return next(known, None) or next(iter(difflib.get_close_matches(plain, tools, 1, 0.75)), None)


def _snake_case(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _decoded(text: str) -> Any:
    try:
        return decode_json(text, _ANY)
    except msgspec.DecodeError:
        return None


@functools.lru_cache(64)
def _schema(tool: Tool[Any]) -> Schema:
    """Unlike the one that the model reads, it has every field."""
    return msgspec.json.schema(tool.arguments)
