from magent.tools.catalog import catalog


async def table(chat):
    """Each tool's row with single spaces, and with the rules that are listed under it."""
    block = (await chat.ask("/authority")).text.split("```")[1].replace("\n    ", " | ")
    return {line.split()[0]: " ".join(line.split()[1:]) for line in block.splitlines()[2:]}


async def test_authority_lists_every_tool_and_exposes_those_that_the_model_gets(
    chat, model, configure
):
    configure('permissions = { bash = { "a b" = "allow" }, glob = "deny" }')
    rows = await table(chat)
    assert not model.requests and set(rows) == set(catalog())
    assert rows["bash"] == "bash ask yes grantable host the defaults | allow 'a b', by config.toml"
    assert rows["glob"] == "glob deny no grantable host config.toml"
    assert rows["emacs_eval_live"].startswith("emacs_eval_live ask no once only live Emacs")
    await chat.ask()
    sent = {tool["function"]["name"] for tool in model.requests[-1]["tools"]}
    assert sent == {name for name, row in rows.items() if " yes " in row}


async def test_authority_shows_a_grant_as_the_source(chat, configure):
    configure('permissions.write = "ask"')
    chat.answer = "always"
    await chat.use("write_file", path="a", content="", expected_revision="absent")
    assert (await table(chat))["write_file"] == "write allow yes grantable host a grant"


async def test_authority_judges_one_call(chat):
    assert "always would allow: git add *" in (await chat.ask("/authority bash git add -A")).text
    assert "deny: files named like .env" in (await chat.ask("/authority read_file .env")).text
    assert (await chat.ask("/authority sudo")).status == "failed"
