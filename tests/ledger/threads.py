from magent.config.scope import Scope
from magent.content.blocks import Text
from magent.content.events import Outcome
from magent.content.messages import AssistantMessage, UserMessage
from magent.ledger.thread import Thread, new_header


def stored_thread(store, text="Hello", turns=1):
    thread = Thread(store, new_header(Scope("/project", True)))
    for _ in range(turns):
        turn = thread.queue_turn(UserMessage((Text(text),)))
        thread.start_turn(turn)
        thread.append(turn, AssistantMessage("Hi"))
        thread.end_turn(turn, Outcome("completed"))
    return thread
