import os

import pytest
from msgspec.structs import replace

from magent.config.errors import SettingsError
from magent.config.scope import Scope
from magent.permissions.grants import Grant
from magent.permissions.verdict import Access

OPEN = {"*": "allow"}


def decide(authority, key, path=None):
    path = path and os.path.normpath(os.path.join(authority.root, os.path.expanduser(path)))
    return authority.verdict(Access(key, path)).decision


def test_an_exact_key_comes_before_the_wildcard_and_that_before_the_default(authority):
    rules = authority(permissions={"*": "deny", "grep": "ask"})
    assert (decide(rules, "grep"), decide(rules, "read")) == ("ask", "deny")
    assert decide(authority(), "read") == "allow"


def test_the_first_matching_pattern_wins(authority):
    rules = authority({"edit": {"docs/**": "allow", "*.md": "deny", "*": "ask", "x": "allow"}})
    decisions = [decide(rules, "edit", path) for path in ("docs/a.md", "a.md", "x")]
    assert decisions == ["allow", "deny", "ask"]


def test_a_map_that_matches_nothing_falls_to_the_wildcard_and_then_the_default(authority):
    assert decide(authority({"write": {"a": "allow"}, "*": "deny"}), "write", "b") == "deny"
    assert decide(authority({"write": {"a": "allow"}}), "write", "b") == "allow"


def test_a_custom_agent_starts_from_the_default_table(authority):
    rules = authority({"grep": "deny"})
    assert [decide(rules, key) for key in ("bash", "write", "mcp", "read")] == [
        *["ask", "allow"] * 2,
    ]


def test_no_agent_undoes_what_the_user_denied_or_singled_out(authority):
    rules = authority(OPEN, permissions={"bash": "deny", "read": {"secrets/**": "ask"}})
    assert (decide(rules, "bash"), decide(rules, "read", "secrets/a")) == ("deny", "ask")


def test_a_file_that_may_not_be_read_may_not_be_edited(authority):
    assert (
        decide(authority(permissions={"read": {"secrets/": "deny"}}), "edit", "secrets/a") == "deny"
    )


@pytest.mark.parametrize(
    ("permissions", "decision"),
    [
        ({}, "allow"),
        ({"write": "ask"}, "ask"),
        ({"edit": "ask"}, "ask"),
        ({"write": "allow", "edit": {"*.lock": "deny"}}, "deny"),
        ({"read": {"*.lock": "ask"}}, "ask"),
        ({"write": "allow", "*": "deny"}, "allow"),
    ],
)
def test_a_write_must_pass_the_edit_rules_too(authority, permissions, decision):
    assert decide(authority(permissions=permissions), "write", "a.lock") == decision


def test_a_folder_is_not_made_a_repository_unasked(authority):
    assert decide(authority(), "write", "docs/HEAD") == "ask"


def test_a_misspelt_key_is_an_error(authority):
    with pytest.raises(SettingsError, match=r"config\.toml: 'read_file' is not a permission key"):
        authority(permissions={"read_file": "deny"})


@pytest.mark.parametrize(
    ("key", "path", "decision"),
    [
        *[(key, ".env", "deny") for key in ("read", "edit", "write")],
        *[("read", path, "deny") for path in ("a/prod.env", ".env.local", ".ENV", "../.env")],
        *[("read", path, "allow") for path in (".env.example", ".git/HEAD", "environment.py")],
        *[(key, "../project2/a", "ask") for key in ("read", "grep", "glob", "edit", "write")],
        *[("edit", path, "ask") for path in (".git/config", "sub/.GIT/hooks/x", ".dir-locals.el")],
        *[("write", f".magent/{name}", "ask") for name in ("config.toml", "agent/a.md", "plan")],
        *[("write", path, "allow") for path in (".magent/plan/a.md", ".gitignore", ".github/a")],
        ("write", ".git/.magent/plan/a.md", "ask"),
        ("read", "deploy/.ssh/id_ed25519", "ask"),
    ],
)
def test_guards_hold_under_a_blanket_allow(authority, key, path, decision):
    assert decide(authority(OPEN), key, path) == decision


def test_a_guard_yields_only_to_a_pattern_that_names_what_it_guards(authority):
    rules = authority(permissions={"read": {"test.env": "allow", "~/**": "allow", "**": "allow"}})
    paths = ("test.env", "~/notes", "a.env", "~/.env", "~/.ssh/id", "../a")
    decisions = [decide(rules, "read", path) for path in paths]
    assert decisions == ["allow", "allow", "deny", "deny", "ask", "ask"]


@pytest.mark.parametrize("name", ["server.json", "ledger.sqlite-wal", "sessions/a/spill/b"])
def test_nothing_makes_the_token_or_the_ledger_readable_unasked(authority, home, name):
    path = str(home / name)
    rules = authority({"read": {path: "allow"}}, skills=lambda _: True, bypass_permission=True)
    rules.grants.add(Grant("read", path), Grant("read"))
    verdict = rules.verdict(Access("read", path))
    assert (verdict.decision, verdict.grants, rules.may_show(path)) == ("ask", (), False)


def test_skill_files_can_be_read_unasked_but_not_changed(authority, home):
    rules = authority(skills=lambda path: "/skills/" in path)
    path = str(home / "skills/a/SKILL.md")
    assert (decide(rules, "read", path), decide(rules, "edit", path)) == ("allow", "ask")


def test_settings_are_guarded_even_inside_the_project(authority, project):
    rules = authority()
    rules = replace(rules, paths=rules.paths._replace(config=project / "dotfiles/magent"))
    assert decide(rules, "edit", "dotfiles/magent/agent/a.md") == "ask"
    assert decide(rules, "read", "dotfiles/magent/config.toml") == "ask"


@pytest.mark.parametrize("folder", ["~", "/ssh:box:/home/ada"])
def test_a_home_folder_opens_only_its_visible_files_and_only_to_reading(authority, folder):
    rules = authority(scope=Scope(os.path.expanduser(folder), False))
    assert decide(rules, "read", "notes/a.org") == "allow"
    assert decide(rules, "read", ".config/gh/hosts.yml") == "ask"
    assert decide(rules, "edit", "bin/tool") == "ask"


@pytest.mark.parametrize("folder", ["/", "/ssh:box:/", "/ssh:box:/home"])
def test_a_folder_above_home_opens_nothing(authority, folder):
    assert decide(authority(scope=Scope(folder, False)), "read", "etc/hosts") == "ask"


def test_a_remote_project_is_guarded_by_its_own_paths(authority):
    rules = authority(scope=Scope("/ssh:box:/srv/app", True), skills=lambda _: True)
    assert [decide(rules, "read", p) for p in ("a", "../b", ".env")] == ["allow", "ask", "deny"]


@pytest.mark.parametrize("key", ["emacs_eval", "emacs_eval_live"])
def test_nothing_lifts_the_question_about_eval(authority, key):
    rules = authority({key: "allow"}, bypass_permission=True)
    rules.grants.add(Grant(key))
    verdict = rules.verdict(Access(key))
    assert (verdict.decision, verdict.grants) == ("ask", ())
    assert decide(authority({key: "deny"}), key) == "deny"


def test_bypass_answers_questions_and_leaves_denials(authority):
    rules = authority({"edit": "deny"}, bypass_permission=True)
    assert rules.verdict(Access("bash")).source == "bypass"
    assert (decide(rules, "edit", "a"), decide(rules, "read", ".env")) == ("deny", "deny")


def test_restrictions_only_tighten(authority):
    rules = authority(restrictions=({"*": "deny", "bash": "allow", "read": {"*.env": "allow"}},))
    assert (decide(rules, "bash"), decide(rules, "read", ".env")) == ("ask", "deny")
    assert not rules.offers("edit")


def test_a_child_has_no_more_than_its_parent(authority):
    child = authority({"read": {"/**": "allow"}, **OPEN}, ceiling=authority({"edit": "deny"}))
    assert [decide(child, key, "../a") for key in ("edit", "read")] == ["deny", "ask"]
    assert not child.offers("edit")


def test_a_child_in_a_worktree_has_that_as_its_project(authority, project):
    child = authority(scope=Scope(f"{project}/.git/worktrees/a", True), ceiling=authority())
    assert (decide(child, "edit", "a"), decide(child, "edit", f"{project}/a")) == ("allow", "ask")


def test_a_wide_grant_lifts_neither_a_guard_nor_a_pattern(authority):
    rules = authority({"write": {"*.lock": "ask"}})
    rules.grants.add(Grant("write"))
    assert {decide(rules, "write", path) for path in ("a.lock", "../a", ".git/a")} == {"ask"}


def test_a_key_is_offered_if_any_call_could_run(authority):
    rules = authority({"edit": {".magent/plan/*.md": "allow", "*": "deny"}, "write": "deny"})
    assert rules.offers("edit") and not rules.offers("write")
    assert authority({"edit": {"a": "allow", "*": "deny"}}, ceiling=rules).offers("edit")
    assert authority({"edit": {"a": "deny", "b": "allow", "*": "deny"}}).offers("edit")
