"""Tool calls as one ACP client draws them. No I/O.

ACP has no way to append to a call: each update's `content` replaces the last. And agent-shell
draws `content` only from a `tool_call_update`.
"""

from typing import Any

import msgspec

from magent.acp.view.updates import SHOWN_INPUT, Json, content_block, diff_block
from magent.content.events import CallDrafted, ToolChanged
from magent.content.markdown import fenced, literal
from magent.content.messages import ToolUse
from magent.content.text import printable, shorten
from magent.content.titles import in_words
from magent.content.tools import ToolCall, ToolResult
from magent.tools.catalog import catalog

# Emacs takes quadratic time to receive a message, and draws long lines slowly.
_SHOWN_RESULT = 4_000
_SHOWN_DIFFS = 16_000
_DRAWN_DIFFS = 8  # agent-shell stops Emacs to run `diff` twice for each
_FOLLOWED_CALLS = 64  # a child agent reports to its call long after that call has ended

_STATUSES = {"in-progress": "in_progress", "cancelled": "failed"}
_ENDINGS = {"rejected": "rejected", "not_run": "not run", "interrupted": "interrupted"}


class CallView:
    def __init__(self, is_agent_shell: bool) -> None:
        self._is_agent_shell = is_agent_shell
        self._drafted: set[str] = set()
        self._output: dict[str, str] = {}

    def drafted(self, event: CallDrafted) -> Json | None:
        """A call whose arguments the model is still writing."""
        tool, id = catalog().get(event.name), event.call_id
        title = f"{event.name} {event.path}".strip()
        use = ToolUse(ToolCall(id, event.name, ""), title, tool.kind if tool else "other")
        call, is_known = self.identity(use), id in self._drafted
        if event.is_abandoned:
            self._drafted.discard(id)
            ending = {"title": f"{call['title']} (not run)", "status": "failed"}
            return _update(id, **ending) if is_known else None
        self._drafted.add(id)
        call["title"] += f" ({event.size / 1000:.1f} KB so far)"
        kind = "tool_call_update" if is_known else "tool_call"
        return {"sessionUpdate": kind, **call, "status": "pending"}

    def changed(self, event: ToolChanged) -> list[Json]:
        use, id = event.use, event.use.call.id
        status, sent = _STATUSES.get(event.status, event.status), []
        if event.is_new:
            kind = "tool_call_update" if id in self._drafted else "tool_call"
            self._drafted.discard(id)
            sent.append({"sessionUpdate": kind, **self.identity(use), "status": status})
        if result := use.result:
            self._output.pop(id, None)
            blocks = _result_blocks(use, result, _DRAWN_DIFFS if self._is_agent_shell else None)
            sent.append(_update(id, status=status, content=blocks))
            if result.error and use.kind != "execute":  # a command's title is the command
                ending = _ENDINGS.get(result.error, "failed")
                sent[-1]["title"] = f"{self.identity(use)['title']} ({ending})"
        return sent or [_update(id, status=status)]

    def running(self, call_id: str) -> Json:
        return _update(call_id, status="in_progress")

    def printed(self, call_id: str, text: str) -> Json:
        """The end of all that the call has printed so far."""
        output = self._output.pop(call_id, "") + text
        if len(output) > _SHOWN_RESULT:
            output = "[…]\n" + output[-_SHOWN_RESULT:]
        self._output[call_id] = output
        if len(self._output) > _FOLLOWED_CALLS:
            del self._output[next(iter(self._output))]
        return _update(call_id, content=[content_block(fenced(output))])

    def identity(self, use: ToolUse) -> Json:
        title = in_words(use, literal if self._is_agent_shell else str)
        if use.call.name == "write_file" and self._is_agent_shell:
            title = title.replace("Write", "Edit", 1)  # so that a folded group counts it as an edit
        identity: Json = {"toolCallId": use.call.id, "title": title, "kind": use.kind}
        # agent-shell puts the kind before a title that does not begin with it: "Other Wait for".
        has_own_verb = use.kind != "execute" and not title.lower().startswith(f"{use.kind} ")
        if has_own_verb and self._is_agent_shell:
            del identity["kind"]
        if use.kind in ("execute", "other") and (arguments := _raw_input(use.call)):
            identity["rawInput"] = arguments
        return identity


def _update(call_id: str, **fields: Any) -> Json:
    return {"sessionUpdate": "tool_call_update", "toolCallId": call_id, **fields}


def _result_blocks(use: ToolUse, result: ToolResult, most_diffs: int | None) -> list[Json]:
    drawn = result.diffs[:most_diffs]
    budget = _SHOWN_DIFFS // max(2 * len(drawn), 1)
    shown = printable(shorten(result.text, _SHOWN_RESULT // 2, _SHOWN_RESULT // 2))
    # Clients draw content as Markdown. agent-shell fences a read's by itself.
    text = [content_block(shown if use.kind == "read" else shown and fenced(shown))]
    diffs = [diff_block(diff, budget) for diff in drawn]
    if others := "\n".join(dict.fromkeys(diff.path for diff in result.diffs[len(drawn) :])):
        names = fenced(printable(shorten(others, _SHOWN_RESULT)))
        diffs.append(content_block(f"More changes, not drawn here, are in:\n\n{names}"))
    return text + diffs if result.error else diffs or text


def _raw_input(call: ToolCall) -> Json | None:
    if len(call.arguments.encode(errors="replace")) > SHOWN_INPUT:
        return None
    try:
        arguments = msgspec.json.decode(call.arguments, type=Json)
    except (msgspec.DecodeError, RecursionError):
        return None
    if reason := arguments.pop("reason", None):
        arguments["description"] = reason
    return {
        name: printable(value) if isinstance(value, str) else value
        for name, value in arguments.items()
    }
