"""Scripts for a parent and its children, whose requests arrive in any order."""

import json

from magent.content.events import ToolChanged
from tests.support.model import Reply


def cast(model, **parts):
    """A conversation whose first prompt starts with a part's name gets its replies in order."""

    def script(body):
        name = _part_of(body)
        done = sum(message["role"] == "assistant" for message in body["messages"])
        replies = parts.get(name, ())
        reply = replies[done] if done < len(replies) else f"{name} is done."
        return reply(body) if callable(reply) else reply

    model.script = script


def spawn(*names, agent="general", **arguments):
    """One reply that starts a child for each of these parts."""
    each = ({"agent": agent, "prompt": name, "task_name": name} | arguments for name in names)
    return Reply(calls=[("spawn_agent", call) for call in each])


def requests_of(model, name):
    return [body for body in model.requests if _part_of(body) == name]


def results_of(model, name):
    """The tool results in that part's latest request."""
    messages = requests_of(model, name)[-1]["messages"]
    return [message["content"] for message in messages if message["role"] == "tool"]


def report(model, name="root", index=-1):
    return json.loads(results_of(model, name)[index])


def call_id(chat, tool):
    uses = (event.use for event in chat.events if isinstance(event, ToolChanged))
    return next(use.call.id for use in uses if use.call.name == tool)


def _part_of(body):
    return next(m["content"] for m in body["messages"] if m["role"] == "user").split()[0]
