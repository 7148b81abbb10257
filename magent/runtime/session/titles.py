"""Names a session once it has had its first answer, off the turn's path."""

import logging

import trio

from magent.config.errors import MagentError
from magent.content.blocks import typed_text
from magent.content.text import one_line, printable, shorten
from magent.definitions.agents.roster import find_agent
from magent.ledger.thread import TITLE_WIDTH
from magent.runtime.session.state import SessionState
from magent.runtime.turn.submission import QueuedTurn

_DELAY = 2  # lets a quick follow-up have a local model first, and `magent run` exit
_ASKED = "title-asked"

log = logging.getLogger(__name__)


def name_later(state: SessionState, submission: QueuedTurn, answer: str) -> None:
    thread = state.thread
    if thread.header.kind != "chat" or not submission.turn.in_context or thread.note(_ASKED, bool):
        return
    if not state.settings.generate_titles:
        return
    thread.set_note(_ASKED, True, save=False)
    prompt = shorten(typed_text(submission.request.blocks), 1500)

    async def name() -> None:
        await trio.sleep(_DELAY)
        if not state.link.client:
            return
        from magent.runtime.one_shot import ask_once

        try:
            agent = find_agent("title", state.scope, state.runtime.paths)
            exchange = f"Request:\n{prompt}\n\nAnswer:\n{shorten(answer, 500)}"
            with trio.move_on_after(60):
                title = await ask_once(state, agent, exchange)
                if line := one_line(title.strip().partition("\n")[0].strip("\"'#* "), TITLE_WIDTH):
                    thread.retitle(printable(line))
        except MagentError as error:  # the prompt's first words remain the title
            log.info("no title for session %s: %s", thread.id, error)

    state.nursery.start_soon(name)
