"""One question for the model, outside any turn."""

from msgspec.structs import replace

from magent.content.blocks import Text
from magent.content.messages import UserMessage
from magent.ledger.model import Options
from magent.runtime.asking import ask, tuned
from magent.runtime.model_choice import session_model, wished_model
from magent.runtime.state import SessionState

_NO_CHOICE = Options()


async def ask_once(
    state: SessionState, system: str, text: str, options: Options = _NO_CHOICE
) -> str:
    """The answer, which may be empty, to one request without tools. Its usage is counted."""
    settings = state.settings
    if options.model:
        model = await wished_model(state, settings, options.model)
    else:
        model = await session_model(state, settings)
    request = replace(tuned(state, model, system, options), messages=[UserMessage((Text(text),))])
    reply = await ask(state, settings, request, watched=False)
    state.thread.save()
    return reply.text
