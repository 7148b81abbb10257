import shutil
import time

import pytest

from magent.config.errors import MagentError
from magent.ledger.lock import writer_lock
from magent.ledger.saves import SaveLog
from magent.workspace.undo.expiry import expire
from magent.workspace.undo.review.backlog import AWAITING
from tests.runtime.changes.helpers import TWO, WAIT, tree
from tests.support.family import cast, spawn
from tests.support.model import call
from tests.support.review import TEXT, Reviewer, changed, run, write
from tests.support.waiting import until

FIVE, THIRTY = ["-line 5", "+five"], ["-line 30", "+thirty"]


def bash(command):
    return call("bash", command=command)


def awaiting(chat):
    return chat.runtime.store.note(chat.session.id, AWAITING, int)


async def test_changes_gather_across_turns_until_they_are_judged(chat, review, file):
    await run(chat, write(file, changed(n5="five")))
    await run(chat, bash("sed -i 's/line 30/thirty/' a.txt"))
    await chat.ask("Thanks.")
    assert await review.lines() == {"a.txt": FIVE + THIRTY}
    assert "+thirty" in (diff := (await chat.ask("/diff")).text) and "+five" not in diff
    assert awaiting(chat) == 1
    await review.decide("accept", "a.txt", 0)
    assert await review.lines() == {"a.txt": THIRTY} and file.read_text() == TWO
    await review.decide("reject", "a.txt", 0)
    assert await review.lines() == {} and file.read_text() == changed(n5="five")
    assert awaiting(chat) == 0
    assert [copy.read_text() for copy in chat.runtime.paths.state.glob("kept/*/a.txt")] == [TWO]


async def test_commands_around_and_between_edits_are_all_the_agents(chat, review, file):
    def edit(**lines):
        return lambda _: write(file, changed(file.read_text(), **lines))

    commands = [bash(f"sed -i 's/line {n}$/sed/' a.txt") for n in (1, 20, 40)]
    await run(chat, commands[0], edit(n10="ten"), commands[1], edit(n30="thirty"), commands[2])
    assert len((await review.files())["a.txt"]["hunks"]) == 5
    await review.decide("reject", "a.txt")
    assert file.read_text() == TEXT


async def test_verdicts_are_taken_back_newest_first_around_later_edits(chat, review, file):
    await run(chat, write(file, TWO))
    await review.decide("accept", "a.txt", 0)
    await review.decide("reject", "a.txt", 0)
    file.write_text(changed(file.read_text(), n20="mine"))
    await review("take_back")
    assert file.read_text() == changed(TWO, n20="mine")
    assert await review.lines() == {"a.txt": THIRTY}
    await review("take_back")
    assert await review.lines() == {"a.txt": FIVE + THIRTY}
    with pytest.raises(MagentError, match="nothing to take back"):
        await review("take_back")


async def test_taking_back_never_overwrites_a_later_edit_of_those_lines(chat, review, file):
    await run(chat, write(file, TWO))
    await review.decide("reject", "a.txt")
    file.write_text(changed(n5="mine"))
    assert "those lines have changed" in (await review("take_back"))["left"][0]
    assert file.read_text() == changed(n5="mine")


async def test_the_users_edits_near_a_hunk_survive_and_those_inside_are_flagged(chat, review, file):
    await run(chat, write(file, TWO))
    file.write_text("top\n" + changed(n5="five", n6="mine", n30="thirty, and mine"))
    hunks = (await review.files())["a.txt"]["hunks"]
    assert [hunk.get("edited", False) for hunk in hunks] == [False, True]
    await review.decide("reject", "a.txt", 0)
    assert file.read_text() == "top\n" + changed(n6="mine", n30="thirty, and mine")
    assert (await review.files())["a.txt"]["hunks"][0]["edited"]


async def test_the_users_edits_between_turns_are_not_the_agents(chat, review, file):
    await run(chat, write(file, changed(n5="five")))
    file.write_text(changed(n5="five", n20="mine"))
    await run(chat, write(file, changed(TWO, n20="mine")))
    assert await review.lines() == {"a.txt": FIVE + THIRTY}
    await review.decide("reject", "a.txt")
    assert file.read_text() == changed(n20="mine")


async def test_what_the_user_does_during_a_command_is_not_the_agents(chat, review, project, file):
    (other := project / "b.txt").write_text("b\n")
    chat.model.will(write(file, TWO), bash(WAIT), "Done.")
    ticket = chat.submit("Test.")
    await until((project / ".git/waiting").exists)
    await review.decide("reject", "a.txt", 0)
    other.write_text("mine\n")
    SaveLog(chat.runtime.store).wrote("emacs", str(other))
    (project / ".git/go").touch()
    await ticket.outcome
    await chat.ask("Next.")
    assert await review.lines() == {"a.txt": THIRTY}


async def test_changes_that_leave_a_file_stop_counting_until_they_return(chat, review, file):
    await run(chat, write(file, TWO))
    file.write_text(TEXT)
    assert await review.lines() == {} and awaiting(chat) == 0
    file.write_text(TWO)
    assert await review.lines() == {"a.txt": FIVE + THIRTY} and awaiting(chat) == 1


@pytest.mark.parametrize("hunk", [None, 0])
@pytest.mark.parametrize("verb", ["accept", "reject"])
async def test_nothing_is_judged_unseen(chat, review, file, verb, hunk):
    await run(chat, write(file, changed(n5="five")))
    target = await review.target("a.txt", hunk)
    await run(chat, write(file, changed(n5="FIVE")))
    assert "changed since it was shown" in (await review(verb, targets=[target]))["left"][0]
    assert await review.lines() == {"a.txt": ["-line 5", "+FIVE"]}


async def test_every_kind_of_change_is_named_rejected_and_brought_back(chat, review, project, file):
    (project / "gone.sh").write_text("true\n")
    (project / "gone.sh").chmod(0o755)
    (project / "image").write_bytes(b"\0one")
    (project / "tool").write_text("tool\n")
    (project / "dos").write_bytes(b"\xef\xbb\xbfone\r\n\xe9\r\n")
    before = tree(project)
    command = (
        "mv a.txt b.txt; sed -i 's/line 5/five/' b.txt; rm gone.sh; printf '\\0two' >image;"
        "mkdir -p new/er; echo x >'new/er/é x'; chmod +x tool; sed -i s/one/two/ dos; touch empty"
    )
    await run(chat, bash(command))
    after, files = tree(project), await review.files()
    assert {name: (file["status"], *file["notes"]) for name, file in files.items()} == {
        "b.txt": ("renamed",),
        "dos": ("modified",),
        "empty": ("new file",),
        "gone.sh": ("deleted",),
        "image": ("modified", "binary, or over 2 MB"),
        "new/er/é x": ("new file",),
        "tool": ("modified", "mode 644 → 755"),
    }
    assert files["b.txt"]["source"] == "a.txt" and (await review.lines())["b.txt"] == FIVE
    assert not (await review.decide_all("reject"))["left"]
    assert tree(project) == before and not await review.files()
    assert not (await review("take_back"))["left"]
    assert tree(project) == after and await review.files() == files


async def test_a_hunk_accepted_in_a_renamed_file_outlives_the_rename(chat, review, project, file):
    await run(chat, bash("mv a.txt b.txt; sed -i 's/line 5/five/; s/line 30/thirty/' b.txt"))
    await review.decide("accept", "b.txt", 0)
    await review.decide("reject", "b.txt")
    assert file.read_text() == changed(n5="five") and not (project / "b.txt").exists()


async def test_a_withheld_file_is_not_shown_under_any_name(chat, review, project):
    (project / ".env").write_text("WORD=hush\n")
    await run(chat, bash("mv .env plain"))
    assert set(await review.files()) == {".env", "plain"} and "hush" not in str(
        await review("list")
    )
    with pytest.raises(MagentError, match="read rules"):
        await review("base", path=str(project / ".env"))
    await review.decide_all("reject")
    assert (project / ".env").read_text() == "WORD=hush\n"


async def test_undo_and_redo_keep_the_review_and_its_pins_right(chat, review, file):
    for text in (changed(n5="five"), TWO, changed(TWO, n20="twenty")):
        await run(chat, write(file, text))
    await chat.ask("/undo")
    await chat.ask("/undo")
    await chat.ask("/redo")
    expire(chat.runtime.paths, time.time() + 10**8, room=0)
    assert await review.lines() == {"a.txt": FIVE + THIRTY}
    await review.decide("reject", "a.txt")
    assert file.read_text() == TEXT


async def test_undoing_an_accepted_turn_leaves_nothing_to_review(chat, review, file):
    await run(chat, write(file, TWO))
    await review.decide("accept", "a.txt")
    await chat.ask("/undo")
    assert file.read_text() == TEXT and await review.lines() == {}


async def test_undo_takes_back_what_a_rejection_left_and_redo_only_that(chat, review, file):
    await run(chat, write(file, TWO))
    await review.decide("reject", "a.txt", 1)
    await chat.ask("/undo")
    assert file.read_text() == TEXT and await review.lines() == {}
    await chat.ask("/redo")
    assert file.read_text() == changed(n5="five") and await review.lines() == {"a.txt": FIVE}


@pytest.mark.parametrize("second", [TWO, changed(n5="FIVE", n30="thirty")])
async def test_undo_never_brings_back_an_earlier_turns_rejected_hunk(chat, review, file, second):
    await run(chat, write(file, changed(n5="five")))
    await run(chat, write(file, second))
    await review.decide("reject", "a.txt", 0)
    await chat.ask("/undo")
    assert file.read_text() == (TEXT if second == TWO else changed(n30="thirty"))


async def test_undo_leaves_a_file_that_was_edited_after_a_rejection(chat, review, file):
    await run(chat, write(file, TWO))
    await review.decide("reject", "a.txt", 1)
    file.write_text(mine := changed(n5="five", n20="mine"))
    assert "changed since" in (await chat.ask("/undo")).text and file.read_text() == mine


async def test_what_awaits_review_never_expires(chat, review, project, file):
    await run(chat, write(file, TWO))
    await run(chat, write(project / "b.txt", "b\n"))
    expire(chat.runtime.paths, time.time() + 10**8, room=0)
    assert await review.lines() == {"a.txt": FIVE + THIRTY, "b.txt": ["+b"]}


async def test_a_closed_session_is_reviewed_unless_another_magent_has_it(chat, review, file):
    await run(chat, write(file, TWO))
    await chat.session.close()
    with writer_lock(chat.runtime.paths.state, chat.session.id):
        assert await review.lines() == {"a.txt": FIVE + THIRTY}
        with pytest.raises(MagentError, match="another Magent"):
            await review.decide("reject", "a.txt", 0)
    await review.decide("reject", "a.txt", 0)
    assert file.read_text() == changed(n30="thirty")


async def test_a_session_from_before_verdicts_has_its_standing_turns_to_review(chat, review, file):
    for text in (changed(n5="five"), TWO, changed(TWO, n20="twenty")):
        await run(chat, write(file, text))
    await chat.ask("/undo")
    with chat.runtime.store.transaction() as database:
        database.execute("DELETE FROM notes WHERE key LIKE '%review%'")
    del chat.runtime.backlogs.of(chat.session.id).state
    assert await review.lines() == {"a.txt": FIVE + THIRTY}


async def test_comments_follow_their_hunks_and_are_sent_with_places_and_lines(chat, review, file):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    await run(chat, bash(f"sed -i 's/line 5/five/; s/line 30/thirty/; 31s/$/ {token}/' a.txt"))
    await review("comment", target=await review.target("a.txt", 0), text="Why?")
    await review("comment", target=await review.target("a.txt", 1), text="Spell it out.")
    await review.decide("reject", "a.txt", 0)
    file.write_text("top\n" + file.read_text())
    text = (await review("prompt"))["text"]
    assert "`a.txt:5`\n```diff\n line 4\n-line 5\n+five\n line 6\n```\nWhy?" in text
    assert "`a.txt:31`" in text and text.endswith("Spell it out.") and token not in text
    await review("sent")
    assert not (await review("list"))["comments"]


async def test_a_childs_worktree_is_reviewed_before_it_is_applied(chat, model, review, file):
    root = [spawn("a", worktree=True), call("wait_agent"), "Ready."]
    close = call("close_agent", job_id="job-1", apply=True)
    cast(model, root=[*root, close], a=[bash("sed -i 's/line 5/five/; s/line 30/thirty/' a.txt")])
    await chat.ask("root")
    (child,) = (await review("list"))["children"]
    theirs = Reviewer(chat.runtime, child["id"])
    assert await theirs.lines() == {"a.txt": FIVE + THIRTY} and file.read_text() == TEXT
    await theirs.decide("reject", "a.txt", 0)
    await chat.ask("Apply it.")
    assert "rejected changes of yours" in str(model.messages("user")[-1])
    assert file.read_text() == changed(n30="thirty")
    assert not (await review("list"))["children"] and await review.lines() == {"a.txt": THIRTY}


async def test_a_file_whose_text_is_lost_can_still_be_accepted(chat, review, file):
    await run(chat, write(file, TWO))
    shutil.rmtree(chat.runtime.paths.session_folder(chat.session.id) / "undo")
    assert "expired" in (await review.decide_all("reject"))["left"][0]
    await review.decide("accept", "a.txt")
    assert not await review.files() and file.read_text() == TWO
