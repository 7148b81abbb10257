"""No pattern may tell the model anything about a credential."""

import re
import shutil

import pytest

from tests.support.credentials import BODY, KEY, TOKEN, VALUE

SETTINGS = f"""url = "postgres://app:MadeUpWord@db/app"
token = "{TOKEN}"
service = "{VALUE}"
long = "{TOKEN}", {"padding, " * 50}end
{KEY}"""
GUESSES = [("MadeUpW", "MadeUpX"), ("ghp_M", "ghp_X"), (VALUE[:5], "m4deX"), (BODY[1][:8], "XXX")]


@pytest.fixture(autouse=True, params=["rg", "git"])
def settings(request, tmp_path, project, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    for name in (request.param, "sh", "grep", "cut"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("SERVICE_TOKEN", VALUE)
    (project / "settings.py").write_text(SETTINGS)


async def grep(chat, pattern, **more):
    result = await chat.use("grep", pattern=pattern, case_sensitive=True, **more)
    assert not result.error, result.text
    return result.text


@pytest.mark.parametrize(
    "helper",
    [
        "<masked",
        "token",
        "end",
        r"\*",
        r'"\B',
        "^.{28}$",
        "^.{21}$",
        "tok.*en.*",
        r'= "\W',
        '= "[ -+]',
        '= ".{23}"',
    ],
)
async def test_a_right_guess_looks_like_a_wrong_one(chat, helper):
    for right, wrong in GUESSES:
        told = [await grep(chat, f"{guess}|{helper}") for guess in (re.escape(right), wrong)]
        assert told[0] == told[1]


@pytest.mark.parametrize("filler", ["filler", "^filler"])
async def test_a_right_guess_does_not_count_towards_the_limit(chat, project, filler):
    (project / "many").write_text("filler\n" * 4_999)
    for right, wrong in GUESSES:
        told = [await grep(chat, f"{filler}|{guess}") for guess in (re.escape(right), wrong)]
        assert told[0] == told[1] and "stopped early" not in told[0]


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("^url.*@db", [1]),
        (r"\w+:.*@db", [1]),
        (r"\btoken\b", [2]),
        ("service|token", [2, 3]),
        ("^serv", [3]),
        ("key", []),
    ],
)
async def test_a_line_is_found_by_what_is_around_its_credential(chat, pattern, lines):
    assert list(map(int, re.findall(r"(?m)^(\d+):", await grep(chat, pattern)))) == lines


async def test_credentials_past_the_limit_are_said_not_to_be_searched(chat, project):
    (project / "log").write_text("".join(f"{number} {TOKEN}\n" for number in range(6_000)))
    told = await grep(chat, "^5999 ", path="log")
    assert told.startswith("No matches") and "could not be searched" in told
    assert "6000:5999 <masked:" in await grep(chat, "5999 ", path="log")
