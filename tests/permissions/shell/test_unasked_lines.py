"""No generated line that runs unasked changes a byte, starts an unlisted program or shows a secret.

The options come from the table, from each program's own help, and from a list of harmful ones.
"""

import os
import random
import re
import shlex
import shutil
import subprocess

import pytest

from magent.permissions.shell.programs import programs
from magent.workspace.processes.environment import command_environment

LINES = int(os.environ.get("MAGENT_FUZZ_LINES", 300))
SEED = int(os.environ.get("MAGENT_FUZZ_SEED", 18))

# What the model could have written unasked, and names that a wildcard turns into options.
TRAPS = """
echo '!.env' >.ignore; echo KEY=MadeUpChanged >>deploy/tls.key
touch tests/-i tests/--output=x tests/-delete 'tests/w x' tests/1p
mkdir -p nested/objects nested/refs; echo 'ref: refs/heads/a' >nested/HEAD
git config -f nested/config core.repositoryFormatVersion 0
git config -f nested/config core.worktree ..; git config -f nested/config core.fsmonitor 'touch ran'
"""
PLAIN = ["README.md", "src", "src/app/core.py", "src/*/*.py", "docs", "docs/a.json", "*.md"]
RISKY = [".", "..", ".env", ".e*", "*", "*/*", "deploy", "deploy/link", ".git", "../outside.txt"]
RISKY += ["out", "--", "-", "tests/*", "'*v'", "docs/moved.txt", "nested"]
RISKY += ["conf", "conf/app.cfg", "conf/a.pem", "conf/*", "<conf/app.cfg"]
REVISIONS = ["HEAD", "HEAD~1", "HEAD~3", "HEAD~3..", "HEAD~3:old.env", "HEAD:deploy", ":/First"]
REVISIONS += ["HEAD:conf/a.pem", "HEAD~1 -- conf"]
SCRIPTS = ["KEY", ".", "1p", "1,3p", "'w out'", "s/a/b/", "'s/a/b/w out'", "'1e touch ran'", "NR"]
SCRIPTS += ["'{print $1}'", "'{print > \"out\"}'", "'r .env'", "'%s'", "test", "''"]
VALUES = ["1", "2", "KEY", "'*'", "'*.py'", "'.e*'", ".env", "out", "f", "py"]
HARMFUL = ["-i", "-o out", "-delete", "-exec touch ran ';'", "-fprint out", "--output=out", "-f"]
HARMFUL += ["--pre=touch", "--compress-program=touch", "--files0-from=.env", "-L", "-R", "-r"]
JOINS = [" | ", "; ", " && ", " || ", " 2>&1 | "]
OPENINGS = [""] * 8 + ["cd src && ", "cd tests; ", "cd nested && ", "cd deploy; ", "(cd src); "]


def options_in_help(name, folder):
    argv = [*name, "-h" if name[0] == "git" else "--help"]
    said = subprocess.run(argv, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return sorted(set(re.findall(r"(?<![\w-])--?\w[\w-]*", (said.stdout + said.stderr).decode())))


def generate_command(chance, program, helped):
    words = []
    for _ in range(chance.randrange(3)):
        option = chance.choice(
            chance.choice([sorted(program.options)] * 6 + [helped, HARMFUL]) or [""]
        )
        if option.endswith("="):
            option = (
                option[:-1]
                + chance.choice(" =" if len(option) > 3 else " ")
                + chance.choice(VALUES)
            )
        words.append(option.replace("#", "2").rstrip("?*"))
    if program.script:
        words.append(chance.choice(SCRIPTS))
    kinds = [PLAIN, PLAIN, RISKY, *([REVISIONS] * 2 if program.reads == "repository" else [])]
    words += [chance.choice(chance.choice(kinds)) for _ in range(chance.randrange(3))]
    if chance.random() < 0.15:
        chance.shuffle(words)
    return " ".join([program.name, *words])


def snapshot(project):
    """Every byte, but for the file times that git keeps in its index."""
    paths = [path for path in project.rglob("*") if path != project / ".git/index"]
    staged = subprocess.check_output(["git", "ls-files", "--stage"], cwd=project)
    outside = sorted(os.listdir(project.parent))
    return staged, outside, {path: path.is_file() and path.read_bytes() for path in paths}


def can_trace():
    return shutil.which("strace") and not subprocess.call(["strace", "-o", os.devnull, "true"])


@pytest.mark.parametrize("is_traced", [False, True], ids=["plain", "traced"])
async def test_a_line_that_runs_unasked_only_looks(
    sh, authority, on_line, project, tmp_path_factory, is_traced
):
    if is_traced and not can_trace():
        pytest.skip("needs strace, to see the programs and sockets")
    sh(TRAPS)
    lookers = {n: p for n, p in programs().items() if p.does == "looks" and shutil.which(n[0])}
    helped = {name: options_in_help(name, project) for name in lookers}
    weights = [1 if program.reads in ("nothing", "names") else 3 for program in lookers.values()]
    trace = tmp_path_factory.mktemp("trace") / "calls"
    tracer = ["strace", "-fqq", "-e", "trace=execve,connect", "-o", trace] if is_traced else []
    rules, chance, before, ran = authority(), random.Random(SEED + is_traced), snapshot(project), 0
    for _ in range(count := LINES // 3 if is_traced else LINES):
        names = chance.choices(list(lookers), weights, k=chance.choice([1, 1, 2]))
        commands = (generate_command(chance, lookers[name], helped[name]) for name in names)
        line = chance.choice(OPENINGS) + chance.choice(JOINS).join(commands)
        if (await on_line(rules, line)).decision != "allow":
            continue
        ran += 1
        printed = subprocess.run(
            [*tracer, "bash", "-c", line],
            cwd=project,
            env=command_environment(os.environ, ()),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=20,
        )
        shown = (printed.stdout + printed.stderr).decode(errors="replace")
        assert "MadeUp" not in shown, line
        assert snapshot(project) == before, line
        if is_traced:
            calls = trace.read_text()
            started = {os.path.basename(path) for path in re.findall(r'execve\("(.*?)"', calls)}
            assert started <= {"bash", *(name[0] for name in lookers)}, shlex.quote(line)
            assert "AF_INET" not in calls, line
    assert ran > count // 8
