"""One question for the model, outside any turn."""

from magent.content.blocks import Text
from magent.content.messages import UserMessage
from magent.ledger.model import Options
from magent.providers.choice import choose_model
from magent.providers.request import Request
from magent.runtime.draft import Draft
from magent.runtime.state import SessionState
from magent.runtime.usage import count

_NO_CHOICE = Options()


async def ask_once(
    state: SessionState, system: str, text: str, options: Options = _NO_CHOICE
) -> str:
    """The answer, which may be empty, to one request without tools. Its usage is counted."""
    options = options.over(state.thread.header.options)
    model = choose_model(options.model, state.settings, state.environment)
    request = Request(model, system, [UserMessage((Text(text),))])
    unheard = Draft(lambda event: None)
    reply = await state.runtime.sampler.sample(request, unheard, state.settings.request_timeout)
    count(state.thread, model.name, reply.usage)
    return reply.text
