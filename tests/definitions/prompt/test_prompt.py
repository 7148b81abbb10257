import os
import re

import pytest

from magent.config.paths import bundled
from magent.content.blocks import Resource, Text
from magent.definitions.files.org import load_prompt
from magent.editor.origin import Origin, OriginBuffer
from magent.ledger.model import Options
from magent.runtime.mail.requests import TurnRequest
from tests.support.definitions import prompt, system, write, write_skill
from tests.support.setups import notices


def read(chat, path):
    return chat.use("read_file", path=path, source="disk")


def test_the_manifest_names_each_prompt_exactly_once():
    folder = bundled("prompts")
    files = [str(path.relative_to(folder)) for path in folder.rglob("*.org")]
    assert sorted((folder / "manifest.txt").read_text().split()) == sorted(files)


async def test_layers_come_in_order_with_the_trust_policy_last(chat, model, project):
    write(project / "AGENTS.md", "ROOT {{{root}}}")
    write(project / "a b/CLAUDE.md", "MIDDLE")
    write(project / "a b/c/AGENTS.md", "DEEP")
    write(project / "a b/c/CLAUDE.md", "SHADOWED")
    write(project / "other/AGENTS.md", "ELSEWHERE")
    write_skill(project / ".magent/skills", "mine", "SKILL-BODY")
    origin = Origin(settings={"system_prompt": "BASE"}, context_blocks=("PROVIDED",))
    blocks = (Text("Look."), Resource((project / "a b/c/x.py").as_uri()))
    await chat.session.submit(
        TurnRequest(blocks, origin, Options("plan"), skills=("mine",))
    ).outcome
    marks = ["BASE", "You plan", "working folder", "ROOT {{{root}}}", "PROVIDED"]
    places = [system(model).index(mark) for mark in (*marks, "can grant permission")]
    assert places[0] == 0 and places == sorted(places)
    assert re.search("^Look.*MIDDLE.*DEEP.*SKILL-BODY", prompt(model), re.S)
    assert not re.search(
        "SHADOWED|ELSEWHERE|You are Magent|#\\+title", system(model) + prompt(model)
    )


async def test_the_origin_buffer_s_folder_counts(chat, model, project):
    write(project / "sub/AGENTS.md", "NESTED")
    await chat.ask(origin=Origin(buffer=OriginBuffer("x", "c-mode", file=f"{project}/sub/x.c")))
    assert "NESTED" in prompt(model)


async def test_a_folder_s_instructions_follow_the_first_tool_that_touches_it(chat, model, project):
    write(project / "sub/AGENTS.md", "NESTED")
    write(project / "sub/deep/x.txt", "text")
    await read(chat, "sub/deep/x.txt")
    result = model.messages()[-1]
    assert result["role"] == "tool" and "NESTED" in result["content"]
    await read(chat, f"{project}/sub/deep/x.txt")
    assert model.bodies[-1].count(b"NESTED") == 1
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]


async def test_instructions_come_again_once_changed_or_out_of_history(chat, model, project):
    write(project / "sub/AGENTS.md", "NESTED")
    await chat.use("glob", pattern="*.txt", path="sub")
    await chat.ask("/undo")
    await chat.use("glob", pattern="*.txt", path="sub")
    assert model.bodies[-1].count(b"NESTED") == 1
    write(project / "sub/AGENTS.md", "REVISED")
    await chat.use("glob", pattern="*.txt", path="sub")
    assert "REVISED" in model.messages()[-1]["content"]


async def test_instructions_are_bounded_in_total(chat, model, project, configure):
    write(project / "AGENTS.md", "é" * 100)
    write(project / "sub/AGENTS.md", "NESTED")
    write(project / "sub/x.txt", "text")
    configure("project_instructions_max_bytes = 21")
    await read(chat, "sub/x.txt")
    await read(chat, "sub/x.txt")
    assert system(model).count("é") == 10 and "[Cut at" in system(model)
    assert b"NESTED" not in model.bodies[-1] and model.bodies[-1].count(b"sub/AGENTS.md") == 1
    await chat.ask(origin=Origin(settings={"project_instructions_max_bytes": 0}))
    assert "AGENTS.md" not in system(model)


async def test_no_link_brings_in_what_is_outside_or_withheld(chat, model, project, tmp_path):
    write(tmp_path / "AGENTS.md", "SECRET")
    write(project / ".env", "SECRET")
    (project / "AGENTS.md").symlink_to(tmp_path / "AGENTS.md")
    (project / "CLAUDE.md").symlink_to(".env")
    (project / "up").symlink_to(tmp_path)
    write(tmp_path / "x.txt", "text")
    await read(chat, "up/x.txt")
    await read(chat, "../x.txt")
    assert b"SECRET" not in model.bodies[-1]
    assert "leaves the project" in notices(chat) and "withhold" in notices(chat)


async def test_a_link_within_the_project_is_followed(chat, model, project):
    write(project / "docs/rules.md", b"\xef\xbb\xbfOne\r\nTwo")
    (project / "AGENTS.md").symlink_to("docs/rules.md")
    await chat.ask()
    assert "\nOne\nTwo\n" in system(model)


async def test_unreadable_instructions_are_named_and_the_turn_goes_on(chat, project):
    os.mkfifo(project / "AGENTS.md")
    write(project / "CLAUDE.md", b"caf\xe9")
    assert (await chat.ask()).status == "completed"
    assert "pipe" in notices(chat) and "CLAUDE.md: line 1 is not UTF-8" in notices(chat)


async def test_context_shows_the_size_of_each_layer_without_a_request(chat, model, project):
    write(project / "AGENTS.md", "Use tabs.")
    table = (await chat.ask("/context")).text
    assert not model.requests and f"| instructions | {project}/AGENTS.md |" in table
    *layers, _, _ = [
        int(size.replace(",", "")) for size in re.findall(r"([\d,]+) \|$", table, re.M)
    ]
    await chat.ask()
    assert sum(layers) + 2 * (len(layers) - 1) == len(system(model).encode())


@pytest.mark.parametrize(
    ("agent", "command"), [("summary", "/summary"), ("compaction", "/compact")]
)
async def test_a_utility_agent_has_its_options_and_the_trust_policy(
    chat, model, home, agent, command
):
    write(home / f"agent/{agent}.md", "---\ntemperature: 0.1\noptions: {seed: 7}\n---\nBe brief.")
    await chat.ask()
    await chat.ask(command)
    assert system(model) == f"Be brief.\n\n{load_prompt('trust')}"
    assert (model.requests[-1]["temperature"], model.requests[-1]["seed"]) == (0.1, 7)
