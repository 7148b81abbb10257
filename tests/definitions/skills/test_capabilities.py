import re

import pytest

from magent.definitions.skills.capabilities import Situation, judge, read_capability
from magent.editor.origin import Origin, OriginBuffer
from magent.ledger.model import Options
from tests.support.definitions import trust_project, write, write_skill

TRIGGERS = """disclosure: active
modes: [prog-mode]
features: [eglot, emacs]
files: [init.el]
prompt-keywords: [Deploy, c++, roll back]
"""
IN_CODE = OriginBuffer("x.py", "python-mode", ("prog-mode",))


def automatic(home, name, more=""):
    write_skill(home / "skills", name, header=f"capability: true\n{TRIGGERS}{more}")


async def active(chat, model, prompt="Deploy it.", settings=None, **request):
    await chat.ask(prompt, origin=Origin(buffer=IN_CODE, settings=settings or {}), **request)
    named = re.search(r"follow these skills: (.*)\.", model.messages("user")[-1]["content"])
    return named[1].split(", ") if named else []


@pytest.mark.parametrize(
    ("prompt", "modes", "features", "files", "score", "state"),
    [
        ("deploy", (), {"emacs"}, (), 1, "hidden"),
        ("deploy", (), {"eglot"}, (), 3, "suggested"),
        ("hello", ("prog-mode",), {"eglot"}, ("/p/init.el",), 7, "suggested"),
        ("redeployment", ("prog-mode",), (), (), 3, "suggested"),
        ("DEPLOY, then roll back", ("c-mode", "prog-mode"), (), (), 4, "active"),
        ("in C++?", (), {"eglot"}, ("/p/lisp/init.el",), 5, "active"),
    ],
)
def test_triggers_add_up_and_only_a_keyword_with_context_activates(
    prompt, modes, features, files, score, state
):
    text = f"---\nname: a\ncapability-skills: a\n{TRIGGERS}---\n"
    situation = Situation(prompt, modes, frozenset(features), files, "/p")
    (verdict,) = judge([read_capability("/a/CAPABILITY.md", text.encode())], situation, {}, {}, 3)
    assert (verdict.score, verdict.state) == (score, state)


async def test_the_top_three_usable_ones_follow_the_chosen_skills(chat, model, home):
    automatic(home, "a", "tools: [emacs_read]\n")
    for name in "bcdez":
        automatic(home, name)
    assert await active(chat, model, "/$z deploy") == ["z", "b", "c", "d"]
    assert await active(chat, model, "Hello.") == []


@pytest.mark.parametrize(
    "switch",
    [
        {"options": Options(capabilities=False)},
        {"settings": {"enable_capabilities": False}},
        {"settings": {"disabled_capabilities": ["ship"]}},
        {"settings": {"disabled_capability_families": ["ops"]}},
    ],
)
async def test_each_switch_leaves_chosen_skills_alone(chat, model, home, switch):
    automatic(home, "ship", "family: ops\n")
    assert await active(chat, model) == ["ship"]
    assert await active(chat, model, **switch) == []
    assert await active(chat, model, "/$ship", **switch) == ["ship"]


async def test_a_project_s_capability_waits_for_trust(chat, model, home, project):
    write_skill(home / "skills", "ship")
    text = f"---\nname: ops\ncapability-skills: [ship]\n{TRIGGERS}---\nNOTES"
    write(project / ".magent/capabilities/ops/CAPABILITY.md", text)
    assert await active(chat, model) == []
    trust_project(project)
    assert await active(chat, model) == ["ship"] and b"NOTES" not in model.bodies[-1]


async def test_the_session_s_switch_is_a_config_option(client, model, home, project):
    automatic(home, "ship")
    session = await client.new_session(project)
    origin = {"magent": {"buffer": {"name": "x", "mode": "prog-mode"}}}
    for value in ("disabled", "enabled"):
        choice = {"sessionId": session, "configId": "capabilities", "value": value}
        await client.call("session/set_config_option", **choice)
        prompt = [{"type": "text", "text": "deploy"}]
        await client.call("session/prompt", sessionId=session, prompt=prompt, _meta=origin)
        assert (b"<skill " in model.bodies[-1]) == (value == "enabled")
