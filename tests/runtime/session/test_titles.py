from trio.testing import wait_all_tasks_blocked

from magent.content.events import TitleChanged
from magent.editor.origin import Origin
from magent.runtime.session import titles
from tests.support.waiting import until


async def test_the_title_comes_after_the_answer_and_only_once(chat, model, monkeypatch):
    origin = Origin(settings={"generate_titles": True})
    model.will("An answer.", '"Speed up the parser"\nA needless remark.')
    await chat.ask("why is it so slow", origin=origin)
    assert chat.runtime.store.header(chat.session.id).title == "why is it so slow"
    await until(lambda: TitleChanged("Speed up the parser") in chat.events)
    assert chat.runtime.store.header(chat.session.id).title == "Speed up the parser"
    assert "tools" not in model.requests[1]
    monkeypatch.setattr(titles, "_DELAY", 0)
    await chat.ask("and now", origin=origin)
    await wait_all_tasks_blocked(0.2)
    assert len(model.requests) == 3
