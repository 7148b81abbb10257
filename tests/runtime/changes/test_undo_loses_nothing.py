import contextlib
import itertools
import random

import pytest

from tests.runtime.changes.helpers import kept_files
from tests.support.model import call
from tests.support.review import run, write

NAMES = ("a.txt", "draft.txt", "b", "d/c", "ignored")


def texts_in(project):
    return {(project / name).read_bytes() for name in NAMES if (project / name).exists()}


@pytest.mark.parametrize("seed", range(8))
async def test_undo_and_redo_never_lose_a_byte(chat, repository, tmp_path, seed):
    draw, numbers = random.Random(seed), itertools.count()

    def save_outside():
        (path := repository / draw.choice(NAMES)).parent.mkdir(exist_ok=True)
        path.write_text(f"the user's text {next(numbers)}\n")

    def next_call(body):
        name, other, text = *draw.sample(NAMES, 2), f"text {next(numbers)}"
        (tmp_path / "outside").write_text(f"the only copy of {text}\n")
        if draw.random() < 0.3:
            save_outside()
        lines = [
            f"echo {text} >>{name}",
            f"rm -f {name}",
            f"mv {name} {other}",
            f"mv ../outside {name}",
            f"cat ../outside >{name}",  # as another editor's save during a command looks
        ]
        commands = [call("bash", command=f"mkdir -p d; {line}") for line in lines]
        return draw.choice([*commands, *[write(repository / name, text)] * 2])

    kept = {}
    for _ in range(14):
        step = draw.choice(["turn", "turn", "save", "/undo", "/undo", "/redo"])
        if step == "turn":
            await run(chat, *[next_call] * draw.randint(1, 3))
        elif step == "save":
            with contextlib.suppress(OSError):
                save_outside()
        else:
            before = texts_in(repository)
            said = (await chat.ask(step)).text
            kept[said] = kept_files(said)
            assert before <= texts_in(repository) | set(kept[said].values()), said
    assert all(kept_files(said) == files for said, files in kept.items())
