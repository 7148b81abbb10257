"""What `/authority` prints. Each decision in it comes from the function that decides calls."""

from typing import Any

from magent.config.errors import MagentError
from magent.config.permissions import DEFAULT_RULES
from magent.content.markdown import fenced
from magent.content.text import printable
from magent.permissions.authority import ONCE_ONLY_KEYS
from magent.permissions.verdict import Access
from magent.tools.calls.accesses import path_access, shell_access
from magent.tools.catalog import catalog
from magent.tools.kit.context import TurnContext
from magent.tools.kit.tool import RawTool, Tool, Tools

_HEADINGS = ("Tool", "Key", "Decision", "Exposed", "Approval", "Runs in", "Source")
_EMACSES = {
    "emacs_eval": "child Emacs",
    "emacs_eval_live": "live Emacs",
    "emacs_read": "live Emacs",
}
_PATH_KEYS = ("read", "grep", "glob", "edit", "write")
_GUARDS = (
    "Guards deny `.env` files. They ask about paths outside the project, credentials and Magent's"
    " state, and before a change to what this machine later runs, such as `.git` or `.venv`."
    " By default a command that only looks inside the project runs unasked, and `write_file` must"
    " pass the `edit` rules too."
)


def on_every_tool(context: TurnContext, exposed: Tools) -> str:
    """Aligned text, as agent-shell breaks the words of a Markdown table this wide."""
    authority, tools = context.authority, (catalog() | exposed).values()
    rows = [_HEADINGS, *(_row(tool, tool.name in exposed, context) for tool in tools)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    heading, *described = (" ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    lines = [heading]
    for tool, line in zip(tools, described, strict=True):
        rules = authority.patterns(tool.key)
        lines += [line, *(f"    {r.decision} {r.pattern!r}, by {r.table}" for r in rules)]
    table = fenced(printable("\n".join(lines)))
    return (
        f"The agent is `{context.audit.agent}`. "
        f"Bypass is {'on' if authority.is_bypassed else 'off'}."
        f" Grants: {len(authority.grants.listed())} (see `/grants`).\n\n{table}\n\n"
        f"{_GUARDS} Try one call with `/authority bash git push` or `/authority read .env`."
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
        access = await path_access(key, await context.workspace.resolve(subject), context)
    else:
        access = Access(key, tool=subject if key == "mcp" else None)
    verdict = context.authority.verdict(access)
    reason = "\n     ".join(verdict.concerns if verdict.decision == "ask" else ()) or verdict.reason
    always = (
        f"\nalways would allow: {', '.join(map(str, verdict.grants))}" if verdict.grants else ""
    )
    return fenced(printable(f"{verdict.decision}: {reason}{always}"))


def _row(tool: Tool[Any], is_exposed: bool, context: TurnContext) -> tuple[str, ...]:
    access = Access(tool.key, tool=tool.name if isinstance(tool, RawTool) else None)
    verdict = context.authority.verdict(access)
    return (
        tool.name,
        tool.key,
        verdict.decision,
        "yes" if is_exposed else "no",
        "once only" if tool.key in ONCE_ONLY_KEYS else "grantable",
        _EMACSES.get(tool.name, "host"),
        verdict.reason,
    )
