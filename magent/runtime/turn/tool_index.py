"""When MCP servers have many tools, the model gets their names, and loads those that it wants."""

import msgspec
from msgspec.structs import replace

from magent.config.errors import MagentError
from magent.content.tools import ToolResult, ToolSpec
from magent.definitions.prompt.indexes import tool_index
from magent.ledger.thread import Thread
from magent.permissions.verdict import Access
from magent.tools.catalog import is_from_server
from magent.tools.kit.context import Call, TurnContext
from magent.tools.kit.tool import Arguments, Tools, tool

MAX_SCHEMA_BYTES = 12_000  # about 3,000 tokens
MAX_SENT = 100  # some providers refuse a request with more than 128 tools
_LOADER, _LOADED = "load_tools", "loaded_tools"
_SUGGESTIONS = 30


class LoadTools(Arguments, frozen=True):
    names: tuple[str, ...]


def with_loader(tools: Tools, context: TurnContext) -> Tools:
    """`tools`, and `load_tools` if the servers' schemas are too long to send every time."""
    specs = {name: each.spec for name, each in tools.items() if is_from_server(name)}
    if len(specs) <= MAX_SENT and len(msgspec.json.encode(specs)) <= MAX_SCHEMA_BYTES:
        return tools
    if context.authority.verdict(Access("read")).decision != "allow":
        return tools

    @tool("read", "other", "local")
    async def load_tools(args: LoadTools, call: Call) -> ToolResult:
        if unknown := [name for name in args.names if name not in specs]:
            raise MagentError(_suggestions(unknown, specs), "unknown_tool")
        thread = call.context.thread
        thread.set_note(_LOADED, list(dict.fromkeys([*_loaded(thread), *args.names]))[-MAX_SENT:])
        return ToolResult("Loaded. You can call them now.")

    load_tools.spec = replace(load_tools.spec, description=tool_index(specs.values()))
    return tools | {_LOADER: load_tools}


def specs_to_send(tools: Tools, thread: Thread) -> list[ToolSpec]:
    own = [name for name in tools if not is_from_server(name)]
    served = _loaded(thread) if _LOADER in tools else list(filter(is_from_server, tools))
    return [tools[name].spec for name in own + served[-MAX_SENT:] if name in tools]


def _loaded(thread: Thread) -> list[str]:
    return thread.note(_LOADED, list[str]) or []


def _suggestions(unknown: list[str], specs: dict[str, ToolSpec]) -> str:
    """This also finds the tools that the index had no room for."""
    words = [word.casefold() for name in unknown for word in name.split()]
    texts = {name: f"{name} {spec.description}".casefold() for name, spec in specs.items()}
    near = [name for name, text in texts.items() if any(word in text for word in words)]
    hint = f" These mention it: {', '.join(near[:_SUGGESTIONS])}." if near else ""
    return f"Nothing was loaded: no tool is named {', '.join(unknown)}.{hint}"
