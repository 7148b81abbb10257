"""Names a session once it has had its first answer, off the turn's path."""

import logging

import trio

from magent.config.errors import MagentError
from magent.content.blocks import typed_text
from magent.content.text import one_line, printable, shorten
from magent.definitions.agents.roster import find_agent
from magent.ledger.thread import TITLE_WIDTH, Thread
from magent.runtime.model.requester import Requester
from magent.runtime.queued_turn import QueuedTurn

_DELAY = 2  # lets a quick follow-up have a local model first, and `magent run` exit
_ASKED, _CHOSEN = "title-asked", "title-chosen"

log = logging.getLogger(__name__)


def rename(thread: Thread, title: str) -> None:
    """The user's title, which no model's replaces."""
    for note in (_ASKED, _CHOSEN):
        thread.set_note(note, True, save=False)
    thread.retitle(title)


def name_later(
    nursery: trio.Nursery, requester: Requester, queued: QueuedTurn, answer: str
) -> None:
    thread = requester.thread
    if thread.header.kind != "chat" or not queued.turn.in_context or thread.note(_ASKED, bool):
        return
    if not requester.settings.generate_titles:
        return
    thread.set_note(_ASKED, True, save=False)
    prompt = shorten(typed_text(queued.request.blocks), 1500)

    async def name() -> None:
        await trio.sleep(_DELAY)
        if not queued.user.link.client:
            return
        try:
            agent = find_agent("title", thread.header.scope, requester.paths)
            exchange = f"Request:\n{prompt}\n\nAnswer:\n{shorten(answer, 500)}"
            with trio.move_on_after(60):
                title = await requester.ask_once(agent, exchange)
                line = one_line(title.strip().partition("\n")[0].strip("\"'#* "), TITLE_WIDTH)
                if line and not thread.note(_CHOSEN, bool):
                    thread.retitle(printable(line))
        except MagentError as error:  # the prompt's first words remain the title
            log.info("no title for session %s: %s", thread.id, error)

    nursery.start_soon(name)
