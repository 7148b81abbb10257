import trio

from magent.actions.action import Action
from magent.editor.origin import Origin
from tests.support.chat import Chat
from tests.support.cli import magent
from tests.support.family import cast, spawn
from tests.support.model import call


async def grant(chat, *commands):
    chat.answer = "always"
    for command in commands:
        await chat.use("bash", command=command)
    chat.answer = "once"


async def asks(chat, command):
    chat.approvals.clear()
    await chat.use("bash", command=command)
    return bool(chat.approvals)


async def test_always_covers_only_what_the_prompt_showed(chat):
    await grant(chat, "mkdir made && rm out.o")
    assert chat.approvals[0].always == "mkdir *, exactly rm out.o"
    assert not await asks(chat, "rm out.o; mkdir again")
    assert await asks(chat, "rm -r src")


async def test_always_to_a_write_covers_no_other_tool(chat, configure):
    configure('permissions.write = "ask"')
    chat.answer = "always"
    for name in ("a", "b"):
        await chat.use("write_file", path=name, content="", expected_revision="absent")
    assert [approval.always for approval in chat.approvals] == ["write in this project"]
    assert await asks(chat, "rm -r src")


async def test_grants_are_saved_with_their_session_and_belong_to_no_other(chat, project):
    await grant(chat, "git add")
    await chat.session.close()
    chat.session = await chat.runtime.resume_session(chat.session.id, chat, Origin())
    assert not await asks(chat, "git add -A")
    assert await asks(Chat(chat.runtime, chat.model, project), "git add")


async def test_grants_can_be_listed_kept_and_revoked(chat, project):
    await grant(chat, "git add", "df")
    assert "2  session  df *" in (await chat.ask("/grants")).text
    assert "1  project  df *" in (await chat.ask("/grants keep 2")).text
    later = Chat(chat.runtime, chat.model, project)
    assert (await asks(later, "df"), await asks(later, "git add")) == (False, True)
    assert (await chat.ask("/grants revoke 1 9")).status == "failed"
    assert not await asks(chat, "df")
    await chat.ask("/grants revoke all")
    assert await asks(later, "df") and await asks(chat, "git add")


async def test_the_command_line_manages_the_same_grants(chat, project):
    await grant(chat, "df")
    session = ("--session", chat.session.id)
    assert "session  df *" in magent("grants", *session, cwd=project).stdout
    assert magent("grants", "keep", "1", *session, cwd=project).returncode == 1  # it is open here
    await chat.session.close()
    magent("grants", "keep", "1", *session, cwd=project)
    later = Chat(chat.runtime, chat.model, project)
    assert not await asks(later, "df")
    assert "no grants" in magent("grants", "revoke", "1", cwd=project).stdout
    assert await asks(later, "df")


async def test_a_grant_to_build_does_not_let_plan_change_the_project(chat):
    await grant(chat, "mkdir one")
    await chat.choose(agent="plan")
    assert await asks(chat, "mkdir two")
    await grant(chat, "git add")
    assert not await asks(chat, "git add -A")
    await chat.choose(agent="build")
    assert not await asks(chat, "git add -u")


async def test_bypass_does_not_pass_a_line_that_could_hide_a_denied_command(chat, configure):
    configure('bypass_permission = true\npermissions.bash = { "rm *" = "deny" }')
    assert not await asks(chat, "echo plain")
    assert await asks(chat, "x=rm; $x nothing")


async def test_grants_are_shared_with_children_both_ways(chat, model):
    chat.answer = "always"
    root = [
        call("bash", command="touch a"),
        spawn("kid"),
        call("wait_agent"),
        call("bash", command="touch b"),
    ]
    cast(
        model,
        root=root,
        kid=[call("bash", command="touch a"), *[call("bash", command="touch b")] * 2],
    )
    await chat.ask("root")
    assert [(each.asker, each.detail) for each in chat.approvals] == [
        (None, "touch a"),
        ("kid", "touch b"),
    ]


async def test_a_parallel_step_shares_the_grants_of_its_session(chat, model):
    async def workflow(invocation):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(invocation.agent_turn, "Step", "Go.", ["bash"])

    chat.answer = "always"
    chat.actions.registry.publish([Action("it", "", workflow)], {}, None)
    model.will(call("bash", command="touch a"))
    await chat.ask("/it")
    await chat.use("bash", command="touch a")
    assert [each.asker for each in chat.approvals] == ["Step"]
