"""Every request that a session makes: within its spending limit, retried, and counted."""

from msgspec.structs import replace

from magent.config.settings import Settings
from magent.content.blocks import Text
from magent.content.events import ContextMeasured, Notice
from magent.content.messages import AssistantMessage, UserMessage
from magent.definitions.agents.agent import Agent
from magent.ledger.model import Options
from magent.ledger.thread import Thread
from magent.providers import prices
from magent.providers.request import Model, Request
from magent.providers.sending.retries import Patience
from magent.providers.tuning import body_fields, merged, takes_effort
from magent.runtime.link import SubmissionLink
from magent.runtime.model import usage
from magent.runtime.model.choice import ModelChoice
from magent.runtime.model.draft import Draft
from magent.runtime.services import Services
from magent.tools.kit.output import WINDOW_NOTE

_BRIEF_RETRIES = 2
_HOUSEKEEPING = ("title", "compaction")  # the agents that no user asks for


class Requester:
    def __init__(
        self, services: Services, settings: Settings, thread: Thread, user: SubmissionLink
    ) -> None:
        self.paths, self.settings, self.thread, self.user = services.paths, settings, thread, user
        self.models = ModelChoice(services, settings, thread, user)
        self._store, self._sampler = services.store, services.sampler

    def tuned(self, model: Model, system: str, options: Options, agent: Agent) -> Request:
        """A request with no messages yet. Raises if the model cannot think as `options` demand."""
        effort, thinking = options.effort or "auto", options.thinking or "auto"
        request = Request(model, system, (), fields=body_fields(model, effort, thinking))
        if effort != "auto" and thinking != "disabled" and not takes_effort(model, effort):
            self.models.say_once(f"{model.name} has no effort setting, so {effort!r} is not sent.")
        for name in ("temperature", "top_p"):
            if getattr(options, name) is not None and name in (model.facts.unsupported or ()):
                self.models.say_once(f"{model.name} takes no {name}, so it is not sent.")
        return replace(
            request,
            temperature=options.temperature,
            top_p=options.top_p,
            fields=merged(request.fields, agent.request_options),
            automatic=self.thread.header.kind == "child" or agent.name in _HOUSEKEEPING,
        )

    async def send(
        self, request: Request, draft: Draft | None = None, watched: bool = True
    ) -> AssistantMessage:
        """The reply. Unless the request is `watched`, its retries are few and silent."""
        heard, settings = draft or Draft(lambda event: None), self.settings
        if settings.spending_limit:
            usage.check_spending(self._store, self.thread, settings.spending_limit)
        patience = Patience(
            settings.request_timeout, settings.max_retries, settings.offline_timeout
        )
        if not watched:
            patience = replace(patience, retries=min(patience.retries, _BRIEF_RETRIES), offline=0)

        def retrying(why: str) -> None:
            heard.discard()
            if watched:
                self.user.show(Notice(why))

        reply = await self._sampler.sample(request, heard, patience, retrying, self.user.link)
        usage.count(self.thread, request.model.name, reply.usage)
        if settings.spending_limit and (not reply.usage or reply.usage.cost is None):
            self.models.say_once(
                f"The cost of {request.model.name} is unknown, so spending_limit cannot count it. "
                "Give the model a `price` in config.toml.",
            )
        return heard.finished(reply)

    async def ask_once(self, agent: Agent, text: str) -> str:
        """The answer, which may be empty, to one request without tools, outside any turn."""
        wish = agent.options.model
        model = await (self.models.wished(wish) if wish else self.models.for_side_work())
        request = self.tuned(model, agent.system_alone(), agent.options, agent)
        request = replace(request, messages=[UserMessage((Text(text),))])
        reply = await self.send(request, watched=False)
        self.thread.save()
        return reply.text

    async def show_gauge(self, model: Model, size: int) -> None:
        if window := await prices.context_window(model):
            self.thread.set_note(WINDOW_NOTE, window, save=False)
            self.user.show(ContextMeasured(size, window, usage.cost(self._store, self.thread)))
