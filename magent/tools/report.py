"""What `/authority` prints. Each decision in it comes from the function that decides calls."""

from typing import Any

from magent.config.errors import MagentError
from magent.config.permissions import DEFAULT_RULES
from magent.content.markdown import fenced
from magent.content.text import printable
from magent.permissions.authority import ONCE_ONLY_KEYS
from magent.permissions.verdict import Access
from magent.tools.catalog import Tools, catalog
from magent.tools.consent import shell_access
from magent.tools.context import TurnContext
from magent.tools.tool import RawTool, Tool

_HEADINGS = (
    "Tool",
    "Key",
    "Decision",
    "Exposed",
    "Source",
    "Resource rules",
    "Approval",
    "Runs in",
)
_PLACES = {"emacs_eval": "child Emacs", "emacs_eval_live": "live Emacs", "emacs_read": "live Emacs"}
_PATH_KEYS = ("read", "grep", "glob", "edit", "write")
_GUARDS = (
    "Guards deny `.env` files. They ask about paths outside the project, credentials and Magent's"
    " state, and before a change to `.git`, `.magent` or Magent's settings."
)


def on_every_tool(context: TurnContext, exposed: Tools) -> str:
    authority = context.authority
    rows = [_row(tool, name in exposed, context) for name, tool in (catalog() | exposed).items()]
    table = [_HEADINGS, ("---",) * len(_HEADINGS), *rows]
    return "\n".join(
        [
            f"The agent is `{context.agent}`. Bypass is {'on' if authority.is_bypassed else 'off'}."
            f" Grants: {len(authority.grants.listed())} (see `/grants`).\n",
            *(f"| {' | '.join(row)} |" for row in table),
            f"\n{_GUARDS} Try one call with `/authority bash git push` or `/authority read .env`.",
        ]
    )


async def on_one_call(context: TurnContext, question: str) -> str:
    """`question` is a tool's name or a key, and then a path or a command."""
    name, subject = (*question.split(maxsplit=1), "")[:2]
    key = catalog()[name].key if name in catalog() else name
    if key not in DEFAULT_RULES:
        raise MagentError(f"{name!r} is neither a tool nor a permission key.", "invalid")
    if subject and key == "bash":
        access = await shell_access(subject, context)
    elif subject and key in _PATH_KEYS:
        access = Access(key, await context.workspace.resolve(subject))
    else:
        access = Access(key, tool=subject if key == "mcp" else None)
    verdict = context.authority.verdict(access)
    always = (
        f"\nalways would allow: {', '.join(map(str, verdict.grants))}" if verdict.grants else ""
    )
    return fenced(printable(f"{verdict.decision}: {verdict.reason}{always}"))


def _row(tool: Tool[Any], is_exposed: bool, context: TurnContext) -> tuple[str, ...]:
    authority = context.authority
    verdict = authority.verdict(
        Access(tool.key, tool=tool.name if isinstance(tool, RawTool) else None)
    )
    rules = [f"{_code(rule.pattern)} {rule.decision}" for rule in authority.patterns(tool.key)]
    if tool.key == "bash" or "path" in tool.arguments.__struct_fields__:
        rules.append("guards")
    return (
        _code(tool.name),
        _code(tool.key),
        verdict.decision,
        "yes" if is_exposed else "no",
        _cell(verdict.reason),
        ", ".join(rules) or "none",
        "once only" if tool.key in ONCE_ONLY_KEYS else "once or always",
        _PLACES.get(tool.name, "host" if tool.locality == "local" else "project host"),
    )


def _code(text: str) -> str:
    return f"`` {_cell(text)} ``" if "`" in text else f"`{_cell(text)}`"


def _cell(text: str) -> str:
    return printable(text).replace("|", "\\|").replace("\n", "\\n")
