"""The desk's tasks: a real commit's parent to start from, and its tests to judge by."""

from __future__ import annotations

import os
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

_COMMIT = (
    "git init -q && echo '* -working-tree-encoding' > .git/info/attributes && git add -A && "
    "git -c user.name=x -c user.email=x@example.com -c gc.auto=0 commit -qm Start"
)


@dataclass(frozen=True)
class Task:
    half: str  # "tuning" or "held out"
    repository: str
    commit: str
    tests: list[str]  # the commit's files that are copied in before judging
    prompt: str
    set_up: str = (
        "uv venv -q .venv && uv pip install -q -p .venv -e . "
        "'pytest<9' pretend tomli_w hypothesis trio"
    )
    test: str = ".venv/bin/pytest"  # as the model is told it
    judge: str = ""  # by default, `test` on `tests`

    def prepare(self, project: Path) -> None:
        project.mkdir(parents=True)
        self._unpack(f"{self.commit}^", project)
        set_up = f"{_COMMIT} && {self.set_up}"
        subprocess.run(set_up, shell=True, cwd=project, check=True, stdout=subprocess.DEVNULL)

    def is_solved(self, project: Path, log: Path) -> bool:
        self._unpack(self.commit, project, *self.tests)
        command = self.judge or " ".join([self.test, *self.tests])
        with log.open("w") as out:
            return not subprocess.call(command, shell=True, cwd=project, stdout=out, stderr=out)

    def fault(self) -> str | None:
        """Why the judge cannot tell the real change from none, if it cannot."""
        with tempfile.TemporaryDirectory() as folder:
            project, log = Path(folder, "project"), Path(folder, "log")
            self.prepare(project)
            if self.is_solved(project, log):
                return "it passes with no change"
            self._unpack(self.commit, project)
            if not self.is_solved(project, log):
                return f"it fails with the real change:\n{log.read_text()[-2000:]}"
        return None

    def _unpack(self, commit: str, project: Path, *paths: str) -> None:
        clone = Path(os.environ["DESK_REPOS"]) / self.repository.replace("/", "+")
        git = subprocess.run(["git", "-C", clone, "archive", commit, *paths], capture_output=True)
        if git.returncode:
            raise SystemExit(f"Cannot read {commit} in {clone}: {git.stderr.decode()}")
        subprocess.run(["tar", "xm"], input=git.stdout, cwd=project, check=True)


_FILE = Path(os.environ.get("DESK_TASKS", Path(__file__).with_name("tasks.toml")))
TASKS = {name: Task(**fields) for name, fields in tomllib.loads(_FILE.read_text()).items()}
