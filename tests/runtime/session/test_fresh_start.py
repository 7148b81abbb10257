async def test_clear_starts_afresh_also_after_a_reload(chat, model):
    await chat.ask("BEFORE")
    assert (await chat.ask("/clear")).status == "completed" and len(model.requests) == 1
    await chat.ask("BETWEEN")
    await chat.session.close()
    await chat.reopen()
    await chat.ask("AFTER")
    assert b"BEFORE" not in model.bodies[-1] and b"BETWEEN" in model.bodies[-1]


async def test_undo_takes_back_a_clear(chat, model):
    await chat.ask("BEFORE")
    await chat.ask("/clear")
    await chat.ask("/undo")
    await chat.ask("AFTER")
    assert b"BEFORE" in model.bodies[-1]
