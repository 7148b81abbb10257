import re
import subprocess

import pytest

from magent.definitions.files.org import load_prompt
from magent.ledger.model import Options
from tests.support.cli import magent
from tests.support.data import ROOT
from tests.support.definitions import tools
from tests.support.packages import install
from tests.support.waiting import pid_in, until

WAITER = """
from magent.actions.action import Action

async def wait(invocation):
    await invocation.process("Wait", ["sh", "-c", "echo $$ > pid; exec sleep 600"])

ACTIONS = [Action("review", "Mine", wait, policy="isolated")]
"""


@pytest.mark.parametrize("name", ["explain", "fix", "init", "review", "test"])
async def test_a_prompt_action_sends_its_prompt_with_its_tools(chat, model, name):
    assert (await chat.ask(f"/{name} one\ntwo")).status == "completed"
    expected = f"{load_prompt(f'actions/{name}')}\n\nAdditional instruction:\none\ntwo"
    assert model.messages("user")[0]["content"].startswith(expected)
    assert {"read_file", "bash"} <= tools(model)
    assert ("edit_file" in tools(model)) == (name in ("fix", "init", "review"))


async def test_a_prompt_action_runs_under_an_agent_that_lacks_some_of_its_tools(chat):
    assert (await chat.ask("/fix", options=Options(agent="plan"))).status == "completed"


def test_commit_message_works_without_emacs(home, model, project):
    assert "Nothing is staged" in magent("run", "/commit-message", cwd=project).stderr
    (project / "a").write_text("a")
    subprocess.run(["git", "add", "a"], cwd=project, check=True)
    model.will("Add a")
    assert magent("run", "/commit-message", cwd=project).stdout == "Add a\n"


def test_the_manuals_package_runs_beside_a_broken_one(home, model, project, tmp_path, monkeypatch):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/workflows.md").read_text(), re.S)[1]
    install(tmp_path / "site", "broken", "raise SystemExit")
    monkeypatch.setenv("PYTHONPATH", install(tmp_path / "site", "mine", source, "OPINIONS"))
    model.will("One.", "Two.", "Both.")
    assert magent("run", "/opinions", cwd=project).stdout == "Both.\n"
    assert "broken:ACTIONS" in (home / "magent.log").read_text()


async def test_a_packaged_action_is_never_missed_and_a_crash_ends_its_session(
    daemon, project, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", install(tmp_path / "site", "waiter", WAITER))
    async with daemon.connect() as client:
        session = await client.new_session(project)
        await client.begin_prompt(session, "/review")
        await pid_in(project / "pid")
        await until(lambda: "Mine" in str(client.of_kind(session, "available_commands_update")))
        (row,) = (await client.call("_magent/action/sessions"))["sessions"]
        assert row["status"] == "running"
        daemon.kill()
    async with daemon.connect() as client:
        assert (await client.call("_magent/action/session", id=row["id"]))["status"] == "cancelled"


async def test_a_review_with_no_instruction_cannot_edit(client, model, project):
    await client.prompt(await client.new_session(project), "/review")
    assert "edit_file" not in tools(model)


async def test_summary_asks_about_the_transcript_and_stays_out_of_the_context(chat, model):
    model.will("I renamed it.", "Renames the parser.")
    await chat.ask("Rename it.")
    assert (await chat.ask("/summary")).text == "Renames the parser."
    assert "I renamed it." in model.messages("user")[0]["content"]
    await chat.ask()
    assert b"Renames the parser" not in model.bodies[-1]
