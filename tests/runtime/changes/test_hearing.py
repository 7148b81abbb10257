import json
import re

import pytest

from tests.runtime.changes.helpers import TWO
from tests.support.model import call
from tests.support.review import TEXT, changed, run, write


def read(path):
    return call("read_file", path=str(path), source="disk")


def notes(chat):
    """Those about files, in the latest request."""
    sent = json.dumps(chat.model.messages()[1:]).replace("\\n", "\n")
    return re.findall(r"<magent-note>\n(The user .*?)</magent-note>", sent, re.DOTALL)


async def heard(chat):
    await chat.ask("Carry on.")
    return notes(chat)


async def test_a_rejection_is_told_once_and_apart_from_the_users_edit(chat, review, file):
    await run(chat, write(file, TWO))
    file.write_text(changed(TWO, n20="mine"))
    await review.decide("reject", "a.txt", 0)
    (note,) = await heard(chat)
    edit, rejection = note.split("The user rejected")
    assert "+mine" in edit and "-five\n+line 5" in rejection and "thirty" not in note
    assert await heard(chat) == [note]


async def test_a_rejection_that_was_taken_back_is_never_told(chat, review, file):
    await run(chat, write(file, TWO))
    await review.decide("reject", "a.txt", 0)
    await review("take_back")
    await review.decide("accept", "a.txt")
    assert await heard(chat) == []


async def test_a_rejection_is_told_again_if_the_turn_that_heard_it_is_undone(chat, review, file):
    await run(chat, call("bash", command="echo more >>a.txt"))
    await review.decide("reject", "a.txt")
    told = await heard(chat)
    await chat.ask("/undo")
    assert await heard(chat) == told and "-more" in told[0]


@pytest.mark.parametrize("is_reopened", [False, True])
async def test_a_change_to_a_file_that_was_read_is_told(chat, project, file, is_reopened):
    (other := project / "unread.txt").write_text("one\n")
    await run(chat, read(file))
    if is_reopened:
        await chat.session.close()
        await chat.reopen()
    file.write_text(changed(n5="mine"))
    other.write_text("two\n")
    (note,) = await heard(chat)
    assert "-line 5\n+mine" in note and "unread" not in note and "line 9" not in note
    file.unlink()
    assert "deleted a.txt" in (await heard(chat))[1]


async def test_a_change_during_a_turn_is_told_in_its_next_request(chat, file):
    def meddle(_):
        file.write_text(changed(n5="mine"))
        return call("glob", pattern="*")

    await run(chat, read(file), meddle)
    assert "+mine" in chat.model.results()[-1]


async def test_the_agents_own_work_and_its_undoing_are_no_news(chat, file):
    await run(chat, read(file))
    await run(chat, write(file, TWO), call("bash", command="echo more >>a.txt"))
    await chat.ask("/undo")
    assert file.read_text() == TEXT and await heard(chat) == []


async def test_news_obeys_the_read_rules_and_masks_credentials(chat, configure, project, file):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    configure('permissions.read = { "private.txt" = "ask" }')
    (secret := project / "private.txt").write_text("WORD=old\n")
    (linked := project / "b.txt").write_text("b\n")
    await run(chat, read(file), read(secret), read(linked))
    file.write_text(changed(n5=f"token {token}"))
    secret.write_text("WORD=hush\n")
    linked.unlink()
    linked.symlink_to(secret)
    (note,) = await heard(chat)
    assert all(name in note for name in ("private.txt", "b.txt", "+token <masked:"))
    assert "hush" not in note and token not in note


async def test_news_of_many_large_changes_is_brief(chat, review):
    await run(chat, call("bash", command="for n in $(seq 60); do seq $n 900 >$n.txt; done"))
    await review.decide_all("accept")
    await run(chat, call("bash", command="sed -i 's/$/ x/' *.txt"))
    await review.decide_all("reject")
    (note,) = await heard(chat)
    assert len(note) < 10_000 and "30 more files" in note
