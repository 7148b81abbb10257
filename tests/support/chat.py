"""A session in the test's own process, with a client that records."""

import trio

from magent.actions.dispatch import Dispatcher
from magent.config.scope import find_scope
from magent.content.blocks import Text
from magent.content.events import Notice, ToolChanged
from magent.editor.origin import Origin
from magent.ledger.model import Options
from magent.runtime.mail.questions import ChooseOptions
from magent.runtime.mail.requests import TurnRequest
from tests.support.model import call


class Chat:
    editor = None

    def __init__(self, runtime, model, project):
        self.runtime, self.model, self.actions = runtime, model, Dispatcher(runtime)
        self.events, self.approvals = [], []
        self.answer = "once"  # None never answers
        self.session = runtime.new_session(find_scope(str(project)), self, Origin())

    def show(self, event):
        self.events.append(event)

    @property
    def notices(self):
        return [event.text for event in self.events if isinstance(event, Notice)]

    async def approve(self, approval):
        self.approvals.append(approval)
        return self.answer or await trio.sleep_forever()

    async def reopen(self, session_id=None):
        id = session_id or self.session.id
        self.session = await self.runtime.resume_session(id, self, Origin(), replay=True)

    async def choose(self, **options):
        await self.session.ask(ChooseOptions(Options(**options)))

    def submit(self, text, **request):
        return self.actions.dispatch(self.session, TurnRequest((Text(text),), **request))

    async def ask(self, text="Go on.", **request):
        return await self.submit(text, **request).outcome

    async def use(self, tool, /, **arguments):
        """Have the model make one call, and return its ToolResult."""
        self.model.will(call(tool, **arguments), "Done.")
        outcome = await self.ask()
        assert outcome.status == "completed", outcome
        return [event for event in self.events if isinstance(event, ToolChanged)][-1].use.result
