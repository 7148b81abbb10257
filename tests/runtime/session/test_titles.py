from magent.content.events import TitleChanged
from magent.editor.origin import Origin
from tests.support.waiting import until


async def test_the_title_comes_after_the_answer_and_only_once(chat, model):
    model.will("An answer.", '"Speed up the parser"\nA needless remark.')
    await chat.ask("why is it so slow", origin=Origin(settings={"generate_titles": True}))
    assert chat.runtime.store.header(chat.session.id).title == "why is it so slow"
    await until(lambda: TitleChanged("Speed up the parser") in chat.events)
    assert chat.runtime.store.header(chat.session.id).title == "Speed up the parser"
    assert "tools" not in model.requests[1]


async def test_summary_asks_about_the_transcript_and_stays_out_of_the_context(chat, model):
    model.will("I renamed it.", "Renames the parser.")
    await chat.ask("Rename it.")
    assert (await chat.ask("/summary")).text == "Renames the parser."
    assert "I renamed it." in model.messages("user")[0]["content"]
    await chat.ask()
    assert b"Renames the parser" not in model.bodies[-1]
