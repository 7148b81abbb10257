"""The manual's examples run, and its tables are complete."""

import re
import subprocess
import sys
from typing import get_args

import pytest

from magent.acp.serving import routes
from magent.actions.invocation import InvocationMessage
from magent.cli.parser import command_names
from magent.config.settings import Settings, SettingsFile
from magent.runtime.mail.messages import SessionMessage
from magent.runtime.mail.questions import QuickQuestion, SlowQuestion
from magent.runtime.mail.requests import Chore
from tests.support.data import ROOT
from tests.support.emacs import BATCH, needs

PAGES = {page: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
    return anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_settings_in_examples_are_valid_and_links_lead_somewhere(page, tmp_path):
    for example in examples("toml", PAGES[page]):
        (tmp_path / "config.toml").write_text(example)
        if "[project" not in example:  # that one is a pyproject.toml
            SettingsFile(tmp_path / "config.toml").current()
    prose = re.sub(r"```.*?```|`.*?`", "", PAGES[page], flags=re.S)
    links = re.findall(r"\]\((?!https?:)([^)]+)", prose)
    assert [link for link in links if not leads_somewhere(link, page)] == []


# Their own tests run these, in the project that each needs.
TESTED_ELSEWHERE = ("open_magent()", "(magent-mode)", "my-project-check")


def every(language):
    found = ((page.name, text) for page in PAGES for text in examples(language, PAGES[page]))
    return [
        pytest.param(text, id=name)
        for name, text in found
        if not any(mark in text for mark in TESTED_ELSEWHERE)
    ]


@pytest.mark.parametrize("example", every("python"))
def test_a_python_example_runs(example):
    subprocess.run([sys.executable, "-c", example], check=True, timeout=60)


@pytest.mark.parametrize("example", every("elisp"))
def test_an_elisp_example_runs(example, home, tmp_path):
    needs(*(["agent-shell"] if "agent-shell" in example else []))
    (file := tmp_path / "example.el").write_text(f";; -*- lexical-binding: t -*-\n{example}")
    subprocess.run([*BATCH, "-l", "magent", "-l", file], check=True, timeout=60)


def test_no_example_escapes_by_its_label():
    assert not [
        page.name for page, text in PAGES.items() if re.search("^```(py|emacs-lisp)$", text, re.M)
    ]


def methods():
    """The protocol page's, whose tables give a family's prefix once in a row."""
    page = PAGES[ROOT / "docs/protocol.md"]
    rows = re.findall(r"^\| `([\w-]+/)(.*?) \|", page, re.M)
    in_families = {prefix + name for prefix, cell in rows for name in re.findall(r"[\w-]+", cell)}
    return in_families | set(re.findall(r"`([^`\n]+)`", page))


def test_every_setting_command_and_method_is_in_the_manual():
    manual = "\n".join(PAGES.values())
    names = [
        *Settings.__struct_fields__,
        *(f"magent {command}" for command in command_names()),
    ]
    assert [name for name in names if name not in manual] == []
    assert [name for name in routes() if name.removeprefix("_magent/") not in methods()] == []


def test_the_architecture_page_lists_every_message_and_names_real_files():
    page = (ROOT / "docs/architecture.md").read_text()
    unions = (SessionMessage, QuickQuestion, SlowQuestion, Chore, InvocationMessage)
    assert not [
        kind for union in unions for kind in get_args(union) if f"`{kind.__name__}`" not in page
    ]
    files = re.findall(r"`(\w+/[\w/]+\.py)`", page)
    assert files and not [name for name in files if not (ROOT / "magent" / name).exists()]
