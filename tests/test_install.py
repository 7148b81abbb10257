"""The wheel, installed and used outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.data import ROOT
from tests.support.emacs import EMACS, needs
from tests.support.model import call

README = (ROOT / "README.md").read_text()
FROM_PROGRAM, FROM_GIT = re.findall(r"```elisp\n(.*?)```", README, re.S)
MELPA = "https://melpa.org/packages/"
# The real dependencies are on the load path, so no archive need be asked for them.
HAS_AGENT_SHELL = """(setq package-archives nil package-check-signature nil) ; or gpg-agent stays
                     (push '(agent-shell 1) package--builtin-versions)"""
HAS_BOTH = f"{HAS_AGENT_SHELL} (push '(websocket 2) package--builtin-versions)"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("uv"):
        pytest.skip("needs uv, which tests/run provides")
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["uv", "build", "-q", "--wheel", "-o", folder, ROOT], check=True)
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    install = ["uv", "tool", "install", "-q", *folder.glob("*.whl")]
    subprocess.run(install, env=os.environ | places, check=True)
    return folder / "bin/magent"


@pytest.mark.timeout(600)
def test_the_installed_program_runs_a_turn_with_its_prompts_and_skills(
    program, home, model, project
):
    model.will(call("bash", command="echo one | tr o O"), "Done.")
    run = [program, "run", "--yes", "/$skill-creator Go."]
    assert subprocess.check_output(run, cwd=project, text=True) == "Done.\n"
    assert model.results() == ["One\n"]
    assert b"You are Magent" in model.bodies[0] and b"SKILL.md" in model.bodies[0]


@pytest.fixture
def user(program, home):
    """The environment of someone who has installed the program, and has an empty ~/.emacs.d."""
    (Path.home() / ".emacs.d").mkdir()
    return os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}"}


def reach_the_daemon(form, user, folder):
    """Where Emacs found Magent after `form`, and what it said on the way."""
    needs()
    ask = """(progn (require 'magent-connection) (magent-connection-call "session/list")
                    (princ (file-truename (locate-library "magent"))))"""
    command = [EMACS, "-Q", "--batch", "--eval", form, "--eval", ask]
    result = subprocess.run(command, cwd=folder, env=user, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout, result.stderr


@pytest.fixture
def archive(tmp_path):
    """A folder in MELPA's place, which offers the real websocket.el."""
    needs("agent-shell")
    (folder := tmp_path / "archive").mkdir()
    (folder / "archive-contents").write_text('(1 (websocket . [(1 16) nil "" single nil]))')
    copy = """(copy-file (locate-library "websocket.el" t) "websocket-1.16.el")"""
    subprocess.run([EMACS, "-Q", "--batch", "--eval", copy], cwd=folder, check=True)
    return f"{folder}/"


@pytest.mark.timeout(600)
def test_the_readmes_form_installs_the_elisp_and_what_it_needs_and_one_command_upgrades_it(
    user, project, archive
):
    assert MELPA in FROM_PROGRAM
    init = FROM_PROGRAM.replace(MELPA, archive)
    form = f"(progn {HAS_AGENT_SHELL} (package-activate-all) {init})"
    found, said = reach_the_daemon(form, user, project)
    assert re.search(r"elpa/magent-[\d.]+/magent\.elc$", found) and "Error" not in said
    assert list(Path.home().glob(".emacs.d/elpa/websocket-*"))
    (outdated := Path(found).with_name("magent-outdated.el")).touch()
    assert reach_the_daemon(form, user, project) == (found, "")
    reach_the_daemon(f"(progn {form} (magent-upgrade))", user, project)
    assert Path(found).exists() and not outdated.exists()


@pytest.mark.timeout(600)
def test_the_elisp_also_loads_from_where_the_program_keeps_it(user, project):
    form = """(progn (push (car (process-lines "magent" "elisp")) load-path) (require 'magent))"""
    found, said = reach_the_daemon(form, user, project)
    assert found.endswith("bundled/elisp/magent.el") and not said


@pytest.mark.timeout(600)
def test_the_readmes_form_fetches_and_compiles_the_elisp_alone(user, project):
    needs("agent-shell")
    has_vc = [EMACS, "-Q", "--batch", "--eval", "(kill-emacs (- 30 (min 30 emacs-major-version)))"]
    if subprocess.run(has_vc).returncode or not (ROOT / ".git").exists():
        pytest.skip("needs Emacs 30, and a git checkout")
    form = FROM_GIT.replace("REPOSITORY-URL", ROOT.as_uri())
    found, said = reach_the_daemon(f"(progn {HAS_BOTH} {form})", user, project)
    assert found.endswith("elpa/magent/elisp/magent.elc")
    assert "Error" not in said and "Compiling" in said and "-test.el" not in said
