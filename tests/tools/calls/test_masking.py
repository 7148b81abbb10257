import re

import pytest

from magent.workspace.revisions import revision_of
from tests.support.credentials import BODY, KEY, TOKEN, VALUE
from tests.support.model import call

SETTINGS = f'url = "postgres://app:MadeUpWord@db/app"\ntoken = "{TOKEN}"\nkey = """\n{KEY}"""\n'
SECRETS = ("MadeUp", *BODY)


@pytest.fixture
def settings(project):
    (project / "settings.py").write_text(SETTINGS)
    return project / "settings.py"


def assert_nothing_leaked(chat):
    stored = b"".join(p.read_bytes() for p in chat.runtime.paths.state.glob("sessions/*/spill/*"))
    items = chat.runtime.store.query("SELECT item FROM items")
    seen = f"{chat.model.requests} {chat.events} {chat.approvals} {stored!r} {items}"
    assert not [secret for secret in (*SECRETS, VALUE) if secret in seen]


async def read(chat, **more):
    return await chat.use("read_file", path="settings.py", source="disk", **more)


async def edit(chat, file, old, new):
    change = {"old_text": old, "new_text": new, "expected_revision": revision_of(file.read_bytes())}
    return await chat.use("edit_file", path=file.name, **change)


async def test_no_page_of_a_file_shows_a_credential(chat, settings):
    assert "postgres://app:<masked:password:" in (await read(chat)).text
    for line in range(1, SETTINGS.count("\n")):
        await read(chat, start_line=line, line_count=1)
    await read(chat, start_line=2, start_column=15)
    assert_nothing_leaked(chat)


async def test_grep_finds_a_line_by_all_but_its_credential(chat, settings):
    assert "\n2:token = " in (await chat.use("grep", pattern="token.*")).text
    await chat.use("grep", pattern=".")
    assert_nothing_leaked(chat)
    for guess in ("ghp_Made", 'token = "ghp_M', "app:Made", re.escape(BODY[1][:9])):
        assert (await chat.use("grep", pattern=guess)).text.startswith("No matches.")


async def test_output_is_masked_live_and_in_the_spill(chat, settings):
    chat.runtime.environment["SERVICE_TOKEN"] = VALUE
    slowly = "head -c 60 settings.py; sleep 0.2; tail -c +61 settings.py"
    await chat.use("bash", command=f"{slowly}; seq 5000; cat -n settings.py; seq 5000; env")
    await chat.use("bash", command="cat settings.py; printenv SERVICE_TOKEN", background=True)
    assert "<masked:value:" in (await chat.use("wait_agent")).text
    assert_nothing_leaked(chat)


async def test_an_edit_around_a_mask_keeps_the_real_value(chat, settings):
    line = (await read(chat)).text.split("\n")[1].removeprefix("1\t")
    assert not (await edit(chat, settings, line, line.replace("db/app", "db/test"))).error
    assert (await edit(chat, settings, 'key = ""x', "")).error == "no_match"
    assert settings.read_text() == SETTINGS.replace("db/app", "db/test")
    await chat.ask("/diff session")
    assert_nothing_leaked(chat)


async def test_a_file_that_is_written_back_whole_keeps_its_values(chat, settings):
    text = re.sub(r"(?m)^\d+\t", "", (await read(chat)).text.partition("\n")[2])
    revision = revision_of(SETTINGS.encode())
    await chat.use(
        "write_file", path=settings.name, content=f"{text}\n#\n", expected_revision=revision
    )
    assert settings.read_text() == f"{SETTINGS}#\n"
    assert_nothing_leaked(chat)


async def test_a_mask_is_never_written_nor_a_value_uncovered(chat, settings, project):
    mask = re.search("<masked:token:.*>", (await read(chat)).text)[0]
    results = [
        await chat.use("write_file", path="new", content=mask, expected_revision="absent"),
        await chat.use("bash", command=f"echo '{mask}' >new"),
        await edit(chat, settings, "postgres://", "postgres: //"),
    ]
    assert [result.error for result in results] == ["masked"] * 3
    assert not (project / "new").exists() and settings.read_text() == SETTINGS


async def test_the_user_can_let_the_model_see_a_value(chat, settings):
    chat.answer = "reject"
    assert (await read(chat, unmask=True)).error == "rejected"
    assert_nothing_leaked(chat)
    chat.answer = "once"
    assert TOKEN in (await read(chat, unmask=True)).text and len(chat.approvals) == 2
    assert not (await edit(chat, settings, TOKEN, "gone")).error


async def test_a_staged_credential_is_not_sent_for_a_commit_message(chat, model, settings):
    model.will(call("bash", command="git add ."))
    await chat.ask()
    assert (await chat.ask("/commit-message")).status == "completed"
    assert "<masked:" in str(model.requests[-1]) and "MadeUp" not in str(model.requests)
