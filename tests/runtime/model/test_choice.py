import pytest

from magent.content.events import Notice
from magent.definitions.agents.agent import Agent
from magent.ledger.model import Options
from magent.runtime.mail.questions import AskModelOnce
from tests.support.acp import AcpError
from tests.support.cli import magent
from tests.support.model import Reply, call
from tests.support.wires import provider, refused, reply


def set_default(home, name):
    file = home / "config.toml"
    file.write_text(f'model = "{name}"\n' + file.read_text().partition("\n")[2])


def used(model):
    return [request["model"] for request in model.requests]


async def test_a_step_beats_the_session_which_beats_the_agent_and_the_settings(
    chat, model, agent_file
):
    agent_file("own", "model: test/agents")
    await chat.ask()
    await chat.choose(agent="own")
    await chat.ask()
    await chat.ask("/model test/sessions")
    await chat.ask()
    await chat.ask(options=Options(model="test/steps"))
    assert used(model) == ["scripted", "agents", "sessions", "steps"]


async def test_a_session_keeps_the_first_model_that_answered(chat, model, home):
    set_default(home, "test/mistyped")
    model.will(refused("No such model.", 404))
    await chat.ask()
    set_default(home, "test/first")
    await chat.ask()
    set_default(home, "test/later")
    await chat.session.close()
    await chat.reopen()
    await chat.ask()
    assert used(model) == ["mistyped", "first", "first"]


def test_a_key_in_the_environment_is_the_last_resort(home, model, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url.removesuffix("/v1"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "secret-vendor-key")
    magent("run", "Hi.", cwd=project)
    (home / "config.toml").unlink()
    model.will(reply("anthropic", calls=[("a", "bash", {"command": "env"})]))
    model.will(refused("secret-vendor-key is wrong", 401))
    result = magent("run", "--yes", "Hi.", cwd=project)
    assert model.paths == ["/v1/chat/completions", "/v1/messages", "/v1/messages"]
    assert model.headers[-1]["x-api-key"] == "secret-vendor-key" and b"PATH=" in model.bodies[-1]
    assert "<key> is wrong" in result.stderr
    stored = [file.read_bytes() for file in home.rglob("*") if file.is_file()]
    assert not any(b"secret-vendor-key" in data for data in (*stored, *model.bodies))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("", "parents"),
        ("model: inherit", "parents"),
        ("model: fast", "parents"),
        ("model: test/own", "own"),
    ],
)
async def test_a_child_has_its_own_model_or_its_parents(chat, model, agent_file, written, expected):
    agent_file("helper", "mode: subagent", written)
    steps = [call("spawn_agent", agent="helper", prompt="Help."), call("wait_agent"), "Done."]
    model.script = lambda body: "Helped." if "Be helper." in str(body) else steps.pop(0)
    assert (await chat.ask(options=Options(model="test/parents"))).text == "Done."
    assert [r["model"] for r in model.requests if "Be helper." in str(r)] == [expected]


async def test_an_agents_bare_model_id_is_of_the_same_provider(chat, model, configure, agent_file):
    configure(f'providers.two = {{ base_url = "{model.url}", models.small = {{}} }}')
    agent_file("small", "model: small")
    agent_file("odd", "model: fast")
    set_default(chat.runtime.paths.config, "two/large")
    for name in ("small", "odd", "odd"):
        await chat.ask(options=Options(agent=name))
    assert used(model) == ["small", "large", "large"]
    assert sum("'fast' is not known" in e.text for e in chat.events if isinstance(e, Notice)) == 1


async def test_an_agents_sampling_settings_reach_the_request(chat, model, agent_file):
    agent_file("tuned", "temperature: 0", "top_p: 0.5", "effort: low", "options: {seed: 7}")
    await chat.ask()
    await chat.ask(options=Options(agent="tuned"))
    plain, tuned = model.requests
    expected = {"temperature": 0, "top_p": 0.5, "reasoning_effort": "low", "seed": 7}
    assert expected.items() <= tuned.items() and not expected.keys() & plain.keys()


async def test_thinking_that_cannot_be_disabled_fails_before_dispatch(chat, model):
    outcome = await chat.ask(options=Options(thinking="disabled"))
    assert "no sure way" in outcome.text and not model.requests


async def test_a_side_question_goes_where_the_conversation_went(chat, model, agent_file):
    agent_file("private", "model: test/local")
    await chat.choose(agent="private")
    await chat.ask()
    model.will(Reply(reasoning="Not an answer."))
    assert await chat.session.ask(AskModelOnce(Agent("namer", prompt="Name it."), "Hi.")) == ""
    assert used(model) == ["local", "local"] and "tools" not in model.requests[-1]


async def test_options_are_offered_over_acp_and_saved(daemon, model, configure, project):
    configure(provider("openai-chat", model.url, "deepseek"))
    chosen = {"model": "deepseek/deepseek-v4-flash", "effort": "high", "thinking": "disabled"}
    async with daemon.connect() as client:
        session = await client.new_session(project)
        for name, value in chosen.items():
            await client.call(
                "session/set_config_option", sessionId=session, configId=name, value=value
            )
        with pytest.raises(AcpError, match="OPENAI_API_KEY"):
            await client.call(
                "session/set_config_option", sessionId=session, configId="model", value="openai/a"
            )
    daemon.kill()
    async with daemon.connect() as client:
        loaded = await client.call(
            "session/load", sessionId=session, cwd=str(project), mcpServers=[]
        )
        await client.prompt(session, "Hi.")
    menus = {menu["id"]: menu for menu in loaded["configOptions"]}
    assert {name: menus[name]["currentValue"] for name in chosen} == chosen
    assert "test/scripted" in [option["value"] for option in menus["model"]["options"]]
    (request,) = model.requests
    assert request["thinking"] == {"type": "disabled"} and "reasoning_effort" not in request


@pytest.mark.parametrize(
    ("part", "said"),
    [
        ("Opus", "now uses `anthropic/claude-opus-5-6`"),
        ("small", "now uses `mine/small`"),
        ("claude", "could be anthropic/claude-sonnet-5-6 or anthropic/claude-opus-5-6"),
        ("nothing", "Write it as PROVIDER/MODEL"),
    ],
)
async def test_model_takes_an_unambiguous_part_of_a_name(chat, model, configure, part, said):
    models = "models = { small = {}, smaller = {} }"
    configure(f'providers.mine = {{ base_url = "{model.url}", {models} }}')
    chat.runtime.environment["ANTHROPIC_API_KEY"] = "a-key"
    assert said in (await chat.ask(f"/model {part}")).text


@pytest.mark.parametrize(
    ("usual", "wish", "used"),
    [
        ("deepseek/deepseek-v4-pro", "haiku", "deepseek-flash"),
        ("anthropic/claude-sonnet-5-6", "haiku", "claude-haiku-5-5"),
        ("anthropic/claude-sonnet-5-6", "opus", "claude-opus-5-6"),
        ("deepseek/deepseek-v4-pro", "sonnet", "deepseek-v4-pro"),
        ("test/scripted", "haiku", "scripted"),
    ],
)
async def test_an_agent_may_name_a_model_by_its_size(
    chat, model, configure, home, agent_file, usual, wish, used
):
    api = "anthropic" if usual.startswith("anthropic") else "openai-chat"
    configure(provider("anthropic", model.url, "anthropic"))
    configure(provider("openai-chat", model.url, "deepseek"))
    set_default(home, usual)
    agent_file("sized", "description: Sized", f"model: {wish}")
    model.will(reply(api, "Done."))
    assert (await chat.ask(options=Options(agent="sized"))).text == "Done."
    assert model.requests[-1]["model"] == used
    assert not chat.notices
