"""One question for the model, outside any turn."""

from msgspec.structs import replace

from magent.content.blocks import Text
from magent.content.messages import UserMessage
from magent.definitions.agents.roster import Agent
from magent.runtime.model.choice import session_model, wished_model
from magent.runtime.model.requester import ask, tuned
from magent.runtime.session.state import SessionState


async def ask_once(state: SessionState, agent: Agent, text: str) -> str:
    """The answer, which may be empty, to one request without tools. Its usage is counted."""
    settings, options = state.settings, agent.options
    if options.model:
        model = await wished_model(state, settings, options.model)
    else:
        model = await session_model(state, settings)
    request = tuned(state, model, agent.system_alone(), options, agent)
    request = replace(request, messages=[UserMessage((Text(text),))])
    reply = await ask(state, settings, request, watched=False)
    state.thread.save()
    return reply.text
