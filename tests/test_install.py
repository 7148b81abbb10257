"""The wheel, installed and used outside the checkout."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support.data import ROOT
from tests.support.emacs import EMACS, needs
from tests.support.model import call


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


@pytest.mark.timeout(600)
def test_the_manuals_form_loads_the_installed_elisp_and_reaches_the_daemon(program, home, project):
    needs()
    form = re.search(r"```elisp\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    ask = """(progn (require 'magent-connection) (princ (locate-library "magent"))
                    (princ (magent-connection-call "session/list")))"""
    path = f"{program.parent}:{os.environ['PATH']}"
    command = [EMACS, "-Q", "--batch", "--eval", form, "--eval", ask]
    said = subprocess.check_output(command, cwd=project, env=os.environ | {"PATH": path}, text=True)
    assert said.endswith("bundled/elisp/magent.el((sessions . []))")
