"""No generated line that the rules allow makes real bash run anything else.

Nothing is on PATH, so each command that bash runs reaches a handler which reports it.
"""

import os
import random
import shutil
import subprocess

import pytest

from magent.permissions.shell import syntax

RULES = {"bash": {"ok *": "allow", "git log *": "allow"}}
# Each report is one write, with no line break in it, so that those of a pipeline do not mix.
REPORTER = r"""command_not_found_handle() {
    printf -v all '%s\x1f' "${@//$'\n'/$'\x1d'}"; printf '%s\x1e' "$all" >&9
}"""
LINES = int(os.environ.get("MAGENT_FUZZ_LINES", 1500))

NAMES = ["ok", "ok", "ok", "git log", "o'k'", '"ok"', "\\ok", "bad", "git push"]
WORDS = ["a", "-b", "1", "x=y", "é", "'a b'", '"a;b"', "'$(bad)'", "a\\ b", '"\\$a"', "''", "a#b"]
WORDS += ["2>&1", ">/dev/null", "</dev/null", "'a\nbad'", '"a\nbad"', "\\;", "==", "a\\\\"]
JOINS = [" && ", " || ", ";", "; ", " | ", "|&", " & ", "\n", " # bad\n", " &&\n", "\n\n"]
NOISE = [*"\\'\"`$#;&|<>(){}[]!*=-:2 \t\n\r\v\u00a0\u2028", "\\\n", " \\\n", "\n\\", "\\ ", "bad"]
NOISE += [
    "$(bad)",
    "`bad`",
    "<(bad)",
    ">f",
    "<<E",
    "<<<",
    "$'",
    "${",
    " bad",
    "\nbad",
    "time ",
    "X=1 ",
]


def generate(chance):
    """A plausible line, with a few pieces of shell syntax dropped in at random places."""
    line = ""
    for join in [*chance.choices(JOINS, k=chance.randrange(3)), ""]:
        command = " ".join([chance.choice(NAMES), *chance.choices(WORDS, k=chance.randrange(3))])
        line += chance.choice(["{}"] * 8 + ["({})", "! {}"]).format(command) + join
    for noise in chance.choices(NOISE, k=chance.randrange(4)):
        at = chance.randint(0, len(line))
        line = line[:at] + noise + line[at:]
    return line


def really_run(line, folder):
    """Each command that bash runs, as its words. The pipe closes when the last has ended."""
    script = f'exec 9>&1 >/dev/null; {REPORTER}; PATH=/nowhere; eval "$1"'
    argv = [shutil.which("bash"), "-c", script, "bash", line]
    ran = subprocess.run(argv, cwd=folder, env={}, stdin=subprocess.DEVNULL, capture_output=True)
    reports = ran.stdout.decode().replace("\x1d", "\n").split("\x1e")[:-1]
    return {tuple(report.split("\x1f")[:-1]) for report in reports}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "empty").mkdir()
    if really_run("ok a; bad", tmp_path) != {("ok", "a"), ("bad",)}:
        pytest.skip("needs bash 4 or newer")
    return tmp_path / "empty"


async def test_no_allowed_line_runs_a_command_that_the_rules_did_not_allow(
    authority, on_line, folder
):
    rules, chance, allowed = authority(RULES), random.Random(4), 0
    for line in (generate(chance) for _ in range(LINES)):
        if (await on_line(rules, line)).decision == "allow":
            allowed += 1
            ran = really_run(line, folder)
            assert all(w[0] == "ok" or w[:2] == ("git", "log") for w in ran), repr(line)
            assert ran <= {c.words for c in (await syntax.parse(line)).commands}, repr(line)
            assert not os.listdir(folder), repr(line)
    assert allowed > LINES // 8
