from magent.tools.catalog import catalog


async def table(chat):
    lines = (await chat.ask("/authority")).text.splitlines()
    heading, _, *rows = [line[2:-2].split(" | ") for line in lines if line.startswith("|")]
    return {row[0].strip("`"): dict(zip(heading, row, strict=True)) for row in rows}


async def test_authority_lists_every_tool_and_exposes_those_that_the_model_gets(
    chat, model, configure
):
    configure('permissions = { bash = { "a | b" = "allow" }, glob = "deny" }')
    rows = await table(chat)
    assert not model.requests and set(rows) == set(catalog())
    assert list(rows["bash"].values())[1:] == [
        *("`bash`", "ask", "yes", "the defaults", "`a \\| b` allow, guards"),
        *("once or always", "project host"),
    ]
    assert (rows["glob"]["Decision"], rows["glob"]["Source"]) == ("deny", "config.toml")
    assert list(rows["emacs_eval_live"].values())[-2:] == ["once only", "live Emacs"]
    await chat.ask()
    sent = {tool["function"]["name"] for tool in model.requests[-1]["tools"]}
    assert sent == {name for name, row in rows.items() if row["Exposed"] == "yes"}


async def test_authority_shows_a_grant_as_the_source(chat):
    chat.answer = "always"
    await chat.use("write_file", path="a", content="", expected_revision="absent")
    row = (await table(chat))["write_file"]
    assert (row["Decision"], row["Source"]) == ("allow", "a grant")


async def test_authority_judges_one_call(chat):
    assert "always would allow: git log *" in (await chat.ask("/authority bash git log -3")).text
    assert "deny: files named like .env" in (await chat.ask("/authority read_file .env")).text
    assert (await chat.ask("/authority sudo")).status == "failed"
