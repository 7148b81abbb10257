import pytest

from tests.support.acp import AcpError
from tests.support.model import Reply, call
from tests.support.waiting import pid_in, until


async def test_text_and_resources_are_stored_apart_and_replayed_as_user_content(
    daemon, model, project
):
    resource = {"type": "resource", "resource": {"uri": "file:///a.py", "text": "x = 1"}}
    async with daemon.connect() as client:
        session = await client.new_session(project)
        await client.prompt(session, [{"type": "text", "text": "Explain"}, resource])
    daemon.kill()
    async with daemon.connect() as client:
        (listed,) = (await client.call("session/list", cwd=str(project)))["sessions"]
        assert (listed["sessionId"], listed["title"]) == (session, "Explain")
        await client.call("session/resume", sessionId=session, cwd=str(project))
        assert client.said(session) == ""
        await client.prompt(session, "More.")
    assert "file:///a.py" in model.messages("user")[0]["content"]
    assert "x = 1" in model.messages("user")[0]["content"]


async def test_the_scope_is_the_project_root_and_empty_sessions_are_not_listed(client, project):
    (project / "src").mkdir()
    await client.new_session(project)
    await client.prompt(await client.new_session(project / "src"), "Hello.")
    listed = (await client.call("session/list", cwd=str(project)))["sessions"]
    assert [session["cwd"] for session in listed] == [str(project)]
    assert (await client.call("session/list", cwd=str(project.parent)))["sessions"] == []


async def test_load_replays_before_it_answers_and_restores_the_agent(daemon, model, project):
    model.will(Reply("Looking.", [("glob", {"pattern": "*.py"})]), "None.")
    async with daemon.connect() as client:
        session = await client.new_session(project)
        await client.call("session/set_mode", sessionId=session, modeId="plan")
        await client.prompt(session, "Any Python?")
        assert client.received[1]["result"]["sessionId"] == session
        assert client.received[2]["params"]["update"]["availableCommands"]
        title = client.of_kind(session, "tool_call")[0]["title"]
    daemon.kill()
    async with daemon.connect() as client:
        loaded = await client.call("session/load", sessionId=session, cwd="/", mcpServers=[])
    assert loaded["modes"]["currentModeId"] == "plan"
    user, first, tool, _, last = (message["params"]["update"] for message in client.received[1:6])
    texts = [update["content"]["text"] for update in (user, first, last)]
    assert texts == ["Any Python?", "Looking.", "None."]
    assert (tool["sessionUpdate"], tool["title"], tool["status"]) == (
        "tool_call",
        title,
        "completed",
    )


async def test_a_limited_load_shows_the_end_and_every_unfinished_call(daemon, model, project):
    commands = [("bash", {"command": f"touch {n}"}) for n in range(3)]
    model.will("One.", Reply("Two.", commands))
    async with daemon.connect() as first, daemon.connect() as second:
        first.choice = second.choice = None
        session = await first.new_session(project)
        await first.prompt(session, "Say one.")
        await first.begin_prompt(session, "Say two.")
        await until(lambda: first.asked)
        await second.call(
            "session/load", sessionId=session, cwd="/", _meta={"magent": {"replay_limit": 1}}
        )
    assert second.said(session).strip().startswith("> 4 earlier messages and calls are not drawn.")
    assert "Two." not in second.said(session)
    titles = [update["title"] for update in second.of_kind(session, "tool_call")]
    assert titles == ["touch 0", "touch 1", "touch 2"]


async def test_calls_cut_off_by_kill_get_results_and_never_run_again(daemon, model, project):
    commands = ["echo one", "echo $$ >>pid; sleep 60", "touch third"]
    model.will(Reply(calls=[("bash", {"command": command}) for command in commands]))
    async with daemon.connect() as client:
        session = await client.new_session(project)
        answer = await client.begin_prompt(session, "Run three.")
        await pid_in(project / "pid")
        daemon.kill()
        with pytest.raises(ConnectionError):
            await answer
    async with daemon.connect() as client:
        await client.call("session/resume", sessionId=session, cwd=str(project))
        assert await client.prompt(session, "What happened?") == "end_turn"
    first, second, third = model.results()
    assert first == "one\n" and "may have had effects" in second and "Not run" in third
    assert len((project / "pid").read_text().split()) == 1


async def test_a_second_client_takes_over_the_session_and_its_question(daemon, model, project):
    model.will(call("bash", command="touch ran"))
    async with daemon.connect() as first, daemon.connect() as second:
        first.choice = None
        session = await first.new_session(project)
        answer = await first.begin_prompt(session, "Run it.")
        await until(lambda: first.asked)
        await second.call("session/load", sessionId=session, cwd="/", mcpServers=[])
        assert (await answer)["stopReason"] == "end_turn"
        assert (project / "ran").exists() and "another client" in first.said(session)
        with pytest.raises(AcpError, match="not open on this connection"):
            await first.prompt(session, "Mine?")


async def test_bad_requests_get_errors_that_name_the_cause(client, project):
    for method, params, words in [
        ("session/new", {"cwd": "relative"}, "absolute path"),
        ("session/new", {}, "cwd"),
        ("session/load", {"sessionId": "../../x"}, "no session"),
        ("nothing", {}, "no method"),
    ]:
        with pytest.raises(AcpError, match=words):
            await client.call(method, **params)
    await client.socket.send_message("{")
    assert await client.new_session(project)
    assert client.received[5]["error"]["code"] == -32700


async def test_a_shell_opened_without_a_model_gets_its_menu_with_the_first_answer(
    client, home, project
):
    settings = (home / "config.toml").read_text()
    (home / "config.toml").write_text("")
    session = await client.new_session(project)
    (home / "config.toml").write_text(settings)
    await client.prompt(session, "Hello.")
    (update,) = await until(lambda: client.of_kind(session, "config_option_update"))
    assert "test/scripted" in [option["currentValue"] for option in update["configOptions"]]


async def test_a_new_session_that_fails_to_open_is_not_left_open(client, home, project, configure):
    configure("no_such_setting = 1")
    with pytest.raises(AcpError, match="no_such_setting"):
        await client.new_session(project)
    await until(lambda: not list((home / "locks").iterdir()))
