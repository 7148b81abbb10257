import subprocess

import pytest

from magent.permissions.guards.secret_names import CREDENTIALS, credentials_in
from magent.permissions.verdict import Access
from magent.workspace.revisions import revision_of


@pytest.mark.parametrize(
    ("decision", "names"),
    [
        (
            "deny",
            ".env .env~ #.env# .env.~2~ .env.swp .env.bak prod.env~ .env.local .env.local.php",
        ),
        ("deny", ".env-prod app.env.local .ENV backups/!home!u!p!.env~ #!home!u!p!.env#"),
        ("ask", ".npmrc .npmrc~ #.netrc# _netrc .git/config tls.key TLS.KEY id_rsa .id_rsa.swp"),
        ("ask", "a.gpg sub/.ssh/config .envrc .pypirc.orig main.tfstate b/!home!u!.ssh!deploy~"),
        ("ask", ".npmrc.bak1 .npmrc.2026 .git/modules/a/config .git/config.worktree .yarnrc.yml"),
        ("deny", ".env2 .env.bak2 .env.2026-01-02"),
        ("allow", ".env.d.ts config.env.scala"),
        ("allow", ".env.sample .env.template src/app.env.ts .env.example~ id_rsa.pub env.py a.py~"),
        ("allow", "environment.yml keys.py config .env/lib/site.py .#.npmrc.md"),
    ],
)
def test_secret_files_and_their_backups_are_known_by_name(authority, project, decision, names):
    verdicts = {n: authority().verdict(Access("read", f"{project}/{n}")) for n in names.split()}
    assert not [name for name, verdict in verdicts.items() if verdict.decision != decision]


@pytest.mark.parametrize(
    "name", ["Private/a", "private/A", "cafe\u0301.txt", "CAFÉ.TXT", "café.txt~"]
)
def test_a_rule_holds_however_the_file_system_lets_a_name_be_spelt(authority, project, name):
    rules = {"read": {"private/**": "deny", "café.txt": "deny"}}
    for key in ("read", "edit"):
        verdict = authority(permissions=rules).verdict(Access(key, f"{project}/{name}"))
        assert verdict.decision == "deny"


def test_an_allowing_rule_opens_only_the_name_that_it_spells(authority, project):
    rules = {"write": {"docs/**": "allow", "*": "ask"}}
    assert (
        authority(permissions=rules).verdict(Access("write", f"{project}/DOCS/a")).decision == "ask"
    )


async def edit_asks(chat, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("# old\n")
    chat.answer, revision = "reject", revision_of(b"# old\n")
    change = {"old_text": "old", "new_text": "new", "expected_revision": revision}
    return (await chat.use("edit_file", path=str(path), **change)).error == "rejected"


@pytest.mark.parametrize(
    ("setup", "name"),
    [
        ("git config core.hooksPath tools/on-commit", "tools/on-commit/pre-commit"),
        ("mkdir -p .git/hooks tools; ln -s ../../tools/check .git/hooks/pre-push", "tools/check"),
        ("git config include.path ../shared.cfg; git config -f shared.cfg a.b c", "shared.cfg"),
        ("mkdir py; echo 'home = /usr/bin' >py/pyvenv.cfg", "py/bin/activate"),
        (":", "lib/python3.11/site-packages/a.pth"),
        (":", "web/node_modules/left/index.js"),
        (":", ".claude/settings.json"),
        (":", ".VSCode/tasks.json"),
        (":", ".mcp.json"),
        (":", "app.code-workspace"),
        (":", "lefthook-local.yaml"),
        (":", "vendor/autoload.php"),
        (":", ".pre-commit-config.yaml"),
    ],
)
async def test_changing_what_runs_later_asks(chat, project, setup, name):
    subprocess.run(setup, shell=True, cwd=project, check=True)
    if name == "shared.cfg":
        said = (await chat.ask(f"/authority edit {name}")).text
        assert "ask: it is among git's settings" in said
    else:
        assert await edit_asks(chat, project / name)
    assert not await edit_asks(chat, project / "tools/ordinary.py")


def test_every_listed_credential_is_found_by_its_own_name():
    for entry in CREDENTIALS:
        assert entry.removeprefix("*") in credentials_in(f"/home/u/{entry.replace('*', 'a')}")
