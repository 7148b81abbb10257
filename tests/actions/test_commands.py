import re
import subprocess

import pytest

from magent.actions.dispatch import parse
from magent.definitions.files.org import load_prompt
from magent.ledger.model import Options
from tests.support.cli import magent
from tests.support.data import ROOT
from tests.support.packages import install
from tests.support.waiting import pid_in, until

WAITER = """
from magent.actions.action import Action

async def wait(invocation):
    await invocation.process("Wait", ["sh", "-c", "echo $$ > pid; exec sleep 600"])

ACTIONS = [Action("review", "Mine", wait, policy="isolated")]
"""


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        (" /fix\n a\nb ", ("fix", "a\nb")),
        ("/a-b_1", ("a-b_1", "")),
        ("/usr/bin is odd", None),
        ("/fix: this", None),
        ("see /fix", None),
        ("/", None),
    ],
)
def test_the_argument_is_all_that_follows_the_name(text, parsed):
    assert parse(text) == parsed


@pytest.mark.parametrize("name", ["explain", "fix", "init", "review", "test"])
async def test_a_prompt_action_sends_its_prompt_with_its_tools(chat, model, name):
    assert (await chat.ask(f"/{name} one\ntwo")).status == "completed"
    expected = f"{load_prompt(f'actions/{name}')}\n\nAdditional instruction:\none\ntwo"
    assert model.messages("user")[0]["content"].startswith(expected)
    offered = {tool["function"]["name"] for tool in model.requests[0]["tools"]}
    assert {"read_file", "bash"} <= offered
    assert ("edit_file" in offered) == (name in ("fix", "init", "review"))


async def test_a_prompt_action_runs_under_an_agent_that_lacks_some_of_its_tools(chat):
    assert (await chat.ask("/fix", options=Options(agent="plan"))).status == "completed"


async def test_unknown_slash_input_is_an_ordinary_prompt(chat, model):
    for _ in ("before the packages are scanned", "and after"):
        await chat.ask("/nothing here")
    assert [message["content"] for message in model.messages("user")] == ["/nothing here"] * 2


async def test_a_skill_is_advertised_and_selected_without_an_invocation(client, model, project):
    (folder := project / ".magent/skills/tidy").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\nname: tidy\ndescription: Tidy\n---\nBe very tidy.")
    session = await client.new_session(project)
    await client.prompt(session, "/$tidy the desk")
    (menu, *_) = client.of_kind(session, "available_commands_update")
    assert "$tidy" in [command["name"] for command in menu["availableCommands"]]
    assert model.messages("user")[0]["content"].startswith("/$tidy the desk")
    assert b"Be very tidy." in model.bodies[0]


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
    assert "edit_file" not in [tool["function"]["name"] for tool in model.requests[0]["tools"]]
