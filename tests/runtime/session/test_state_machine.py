"""Sessions against a model of them: a list of the prompts that the model should be sent."""

import contextlib
import itertools
import re
import threading

import anyio.from_thread
from hypothesis import settings
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from magent.config.paths import find_paths
from magent.content.blocks import Text
from magent.ledger.archive import fork
from magent.runtime.runtime import open_runtime
from tests.support.chat import Chat
from tests.support.model import Reply
from tests.support.waiting import until


def prompts_in(body):
    """Summaries list the prompts that they stand for, so none should ever go missing."""
    return list(dict.fromkeys(re.findall(r"prompt-\d+", str(body["messages"]))))


def test_sessions_agree_with_a_simple_model(home, model, project):
    numbers = itertools.count()
    model.script = lambda body: "Done." if body.get("tools") else f"Seen: {prompts_in(body)}"

    class Sessions(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.expected, self.gate, self.tickets, self.queued = [], None, [], []
            self.start()

        def start(self, session=None):
            self.stack = contextlib.ExitStack()
            self.portal = self.stack.enter_context(anyio.from_thread.start_blocking_portal("trio"))
            opening = self.portal.wrap_async_context_manager(open_runtime(find_paths(home)))
            self.chat = self.portal.call(Chat, self.stack.enter_context(opening), model, project)
            if session:
                self.portal.call(self.chat.reopen, session)

        def teardown(self):
            self.stack.close()
            self.settle()

        def wait(self, reply):
            async def result():
                return await reply

            return self.portal.call(result)

        def settle(self):
            if self.gate:
                self.gate.set()
            self.gate, self.tickets, self.queued = None, [], []

        def statuses(self):
            return [self.wait(ticket.outcome).status for ticket in self.tickets]

        @rule()
        def submit(self):
            text = f"prompt-{next(numbers)}"
            if self.gate:
                self.queued.append(text)
                self.tickets.append(self.portal.call(self.chat.submit, text))
                return
            self.gate = threading.Event()
            model.will(Reply("Done.", gate=self.gate))
            self.expected.append(text)
            self.tickets.append(self.portal.call(self.chat.submit, text))
            self.portal.call(until, lambda: not model.replies)
            assert prompts_in(model.requests[-1]) == self.expected

        @precondition(lambda self: self.gate)
        @rule()
        def finish(self):
            self.gate.set()
            assert set(self.statuses()) == {"completed"}
            self.expected += self.queued
            assert prompts_in(model.requests[-1]) == self.expected
            self.settle()

        @rule()
        def abort(self):
            self.portal.call(self.chat.session.abort)
            assert self.statuses() == ["interrupted"] * bool(self.gate) + ["dropped"] * len(
                self.queued
            )
            self.settle()

        @rule()
        def steer(self):
            text = f"prompt-{next(numbers)}"
            (reply,) = self.portal.call(lambda: [self.chat.session.steer((Text(text),))])
            assert self.wait(reply) == bool(self.gate)
            self.expected += [text] * bool(self.gate)

        @precondition(lambda self: not self.gate)
        @rule()
        def fork(self):
            runtime = self.chat.runtime
            copy = self.portal.call(fork, runtime.store, runtime.paths, self.chat.session.id)
            self.portal.call(self.chat.reopen, copy.id)

        @precondition(lambda self: self.expected and not self.gate)
        @rule()
        def compact(self):
            self.portal.call(self.chat.ask, "/compact")

        @rule()
        def restart(self):
            self.teardown()
            self.start(self.chat.session.id)

    run_state_machine_as_test(Sessions, settings=settings(max_examples=20, stateful_step_count=20))
