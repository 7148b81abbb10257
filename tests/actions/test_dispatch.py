"""What a prompt that starts with a slash is taken for."""

import pytest

from magent.actions.dispatch import parse
from tests.support.definitions import prompt, trust_project, write, write_skill
from tests.support.setups import notices, users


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


async def test_unknown_slash_input_is_an_ordinary_prompt(chat, model):
    for _ in ("before the packages are scanned", "and after"):
        await chat.ask("/nothing here")
    assert [message["content"] for message in model.messages("user")] == ["/nothing here"] * 2


async def test_a_skill_is_advertised_and_selected_without_an_invocation(client, model, project):
    write_skill(project / ".magent/skills", "tidy", "Be very tidy.")
    session = await client.new_session(project)
    await client.prompt(session, "/$tidy the desk")
    (menu, *_) = client.of_kind(session, "available_commands_update")
    assert "$tidy" in [command["name"] for command in menu["availableCommands"]]
    assert model.messages("user")[0]["content"].startswith("/$tidy the desk")
    assert b"Be very tidy." in model.bodies[0]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("/revew", "/review"), ("/UNDO", "/undo"), ("/ship", "/git:ship"), ("/prot", "/$port")],
)
async def test_a_near_miss_costs_no_request_until_it_is_sent_again(chat, model, typed, meant):
    write(users(".claude/commands/git/ship.md"), "Ship it.")
    write(users(".claude/commands/web/ship.md"), "Ship it.")
    write_skill(users(".claude/skills"), "port")
    outcome = await chat.ask(f"{typed} now")
    assert outcome.code == "unknown_command" and f"mean {meant}" in outcome.text
    assert not model.requests
    await chat.ask(f"{typed} now")
    assert prompt(model) == f"{typed} now"


@pytest.mark.parametrize("typed", ["/tmp is full", "/usr/bin/test fails", "/etc"])
async def test_a_path_is_a_prompt_at_once(chat, model, typed):
    await chat.ask(typed)
    assert prompt(model) == typed


async def test_the_user_hears_why_a_projects_actions_went(chat, model, project):
    write(project / ".magent/actions/deploy.el", ";; one")
    write(project / ".magent/config.toml", "")
    trust_project(project)
    assert "changed" not in (await chat.ask("/help")).text.splitlines()[-1]
    write(project / ".magent/config.toml", "# two")
    why = ".magent/config.toml changed after you trusted this project, so its Actions"
    assert why in (await chat.ask("/deploy")).text and why in (await chat.ask("/help")).text
    assert not model.requests
    await chat.ask()
    trust_project(project)
    write(project / ".magent/config.toml", "# three")
    await chat.ask()
    assert notices(chat).count(why) == 2
