import contextlib
import os
import random
import shutil
import time

import pytest

from magent.config.paths import find_paths, space_used
from magent.workspace.undo.checkpoints.baseline import Baseline
from magent.workspace.undo.contents import Contents, Expired
from magent.workspace.undo.expiry import expire
from magent.workspace.undo.kept import KeptCopies
from tests.support.chat import Chat
from tests.support.model import call
from tests.support.review import Reviewer, run, write

DAY, MB = 24 * 3600, 2**20
NOISE = random.Random(1).randbytes(MB)


@pytest.fixture
def paths(home):
    return find_paths(home)


def test_many_small_edits_of_a_large_file_take_little_room(paths):
    contents, versions, text = Contents(paths, "one"), {}, NOISE
    contents.put(text)
    for number in range(120):
        old, text = text, text[: number * 999] + b"edit" + text[number * 999 :]
        versions[contents.put(text, like=old)] = text
    assert space_used(paths.state) < 4 * MB
    assert all(contents.get(digest) == text for digest, text in versions.items())


def test_sessions_share_a_version_and_deleting_one_leaves_the_other_whole(paths):
    digest = Contents(paths, "one").put(NOISE)
    Contents(paths, "two").put(NOISE)
    assert space_used(paths.state) < 1.5 * MB
    shutil.rmtree(paths.session_folder("one"))
    assert Contents(paths, "two").get(digest) == NOISE
    shutil.rmtree(paths.session_folder("two"))
    assert space_used(paths.state) < 0.5 * MB


def test_the_oldest_versions_go_first_and_pinned_ones_never(paths):
    contents = Contents(paths, "one")
    base = contents.put(NOISE)
    pinned = contents.put(NOISE + b"more", like=NOISE)
    contents.pin([pinned])
    old = contents.put(NOISE[1:])
    os.utime(paths.session_folder("one") / "undo/versions" / old, (0, time.time() - DAY))
    new = contents.put(NOISE[2:])
    expire(paths, time.time(), room=int(1.5 * MB))
    assert contents.get(new) and contents.get(base)
    with pytest.raises(Expired):
        contents.get(old)
    expire(paths, time.time() + 31 * DAY)
    assert contents.get(pinned) == NOISE + b"more"
    with pytest.raises(Expired):
        contents.get(new)


def test_kept_copies_last_thirty_days_however_full_the_store(paths):
    kept = KeptCopies(paths, "/project")
    kept.keep("/elsewhere/a", b"text")
    expire(paths, time.time() + 29 * DAY, room=0)
    assert (kept.folder / "outside-the-project/elsewhere/a").read_bytes() == b"text"
    expire(paths, time.time() + 31 * DAY)
    assert not kept.folder.exists()


async def test_a_checkpoint_is_removed_only_while_no_turn_uses_it(paths, project):
    (project / "data").write_bytes(NOISE)
    with contextlib.closing(Baseline(str(project), paths.state, os.environ)) as baseline:
        await baseline.take()
        expire(paths, time.time(), room=0)
        (project / "data").unlink()
        assert [each.before for each in await baseline.differences()] == [NOISE]
    expire(paths, time.time(), room=0)
    assert space_used(paths.state / "undo") < 0.1 * MB


async def test_sessions_share_one_checkpoint_of_untracked_files(runtime, model, project):
    (project / "data").write_bytes(NOISE)
    for number in range(3):
        await run(Chat(runtime, model, project), call("bash", command=f"touch {number}"))
    assert MB < space_used(runtime.paths.state / "undo", runtime.paths.state / "sessions") < 2 * MB


async def test_the_latest_changes_outlast_the_bound_and_older_ones_say_so(chat, project):
    (project / "a").write_text("one")
    for text in ("two", "three"):
        await run(chat, write(project / "a", text))
        await Reviewer(chat.runtime, chat.session.id).decide_all("accept")
    expire(chat.runtime.paths, time.time() + 31 * DAY)
    assert "Restored `a`" in (await chat.ask("/undo")).text
    assert "has expired" in (await chat.ask("/undo")).text
    assert (project / "a").read_text() == "two"
