"""How questions reach the user: several as one, a grant to keep, and a large change."""

from tests.support.chat import Chat
from tests.support.model import Reply, call
from tests.support.waiting import until


def commands(*lines):
    return Reply(calls=[("bash", {"command": line}) for line in lines])


def made(project):
    return sorted(path.name for path in project.glob("[a-z]"))


async def test_one_answer_serves_for_all_that_need_one(chat, model, project):
    write = "write_file", {"path": ".mcp.json", "content": "{}", "expected_revision": "absent"}
    model.will(Reply(calls=[*commands("touch a", "ls", "touch b").calls, write]))
    await chat.ask()
    (approval,) = chat.approvals
    assert approval.detail.startswith("1. touch a\n\n2. touch b\n\n3. write_file ")
    assert [diff.new for diff in approval.diffs] == ["{}"]
    assert made(project) == ["a", "b"] and (project / ".mcp.json").exists()


async def test_a_no_is_for_all_of_them_and_for_nothing_else(chat, model, project):
    chat.answer = "reject"
    model.will(commands("touch a", "echo seen", "touch b"))
    await chat.ask()
    assert len(chat.approvals) == 1 and not made(project)
    assert ["rejected" in result for result in model.results()] == [True, False, True]


async def test_a_call_asks_again_if_an_earlier_one_changed_what_it_means(chat, model):
    model.will(commands("ln -s .env a", "cp a b"))
    await chat.ask()
    assert [approval.is_several for approval in chat.approvals] == [True, False]
    assert "files named like .env" in chat.approvals[1].detail


async def test_an_answer_does_not_reach_the_next_reply(chat, model):
    model.will(commands("touch a", "touch b"), call("bash", command="touch b"))
    await chat.ask()
    assert len(chat.approvals) == 2


async def test_a_client_can_have_them_asked_singly(runtime, model, project):
    class Picky(Chat):
        async def approve(self, approval):
            if approval.is_several:
                return "singly"
            return "reject" if approval.use.title == "touch b" else "once"

    model.will(commands("touch a", "touch b", "touch c"))
    await Picky(runtime, model, project).ask()
    assert made(project) == ["a", "c"]


async def test_one_button_keeps_the_checks_for_a_new_chat(client, model, project):
    client.choice = None
    model.will(commands("make test", "touch a"))
    turn = await client.begin_prompt(await client.new_session(project), "Go.")
    (asked,) = await until(lambda: client.asked)
    names = [option["name"] for option in asked["params"]["options"]]
    assert names == ["Allow all", "Always", "In this chat", "Reject"]
    await client.answer(asked, "allow_in_project")
    await turn
    client.choice = "allow_once"
    model.will(commands("make lint"), commands("touch a"))
    await client.prompt(await client.new_session(project), "Go.")
    assert [each["params"]["toolCall"]["title"] for each in client.asked[1:]] == ["touch a"]


async def test_a_large_change_is_shown_whole_but_not_left_for_the_chat_to_draw(
    client, model, project
):
    writes = {".mcp.json": "{}", ".vimrc": "set number\n" * 20_000}
    model.will(
        *(
            call("write_file", path=p, content=c, expected_revision="absent")
            for p, c in writes.items()
        )
    )
    session = await client.new_session(project)
    await client.prompt(session, "Go.")
    drawn = {update["toolCallId"] for update in client.of_kind(session, "tool_call")}
    asked = [each["params"]["toolCall"] for each in client.asked]
    assert [each["content"][0]["newText"] for each in asked] == list(writes.values())
    assert [each["toolCallId"] in drawn for each in asked] == [True, False]
