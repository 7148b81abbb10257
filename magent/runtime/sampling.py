"""Gets a turn's next reply from its model."""

from magent.content.messages import AssistantMessage
from magent.ledger.views import provider_view
from magent.providers.choice import choose_model
from magent.providers.request import Model, Request
from magent.runtime.preparation import PreparedTurn
from magent.runtime.usage import count


class TurnSampler:
    def __init__(self, turn: PreparedTurn, model: Model) -> None:
        self._turn, self._model = turn, model

    async def sample(self) -> AssistantMessage:
        turn, context = self._turn, self._turn.context
        history = provider_view(context.thread, context.turn)
        request = Request(self._model, turn.prompt.system, history, turn.toolbox.specs)
        reply = await turn.state.runtime.sampler.sample(
            request, turn.submission.draft, context.settings.request_timeout
        )
        count(context.thread, self._model.name, reply.usage)
        return reply


async def open_sampler(turn: PreparedTurn) -> TurnSampler:
    model = choose_model(turn.options.model, turn.context.settings, turn.state.environment)
    return TurnSampler(turn, model)
