import os
import shutil

import pytest

from magent.definitions.agents.agent import LOOK_ONLY, PLAN_ONLY

LOOKS = [
    "git status --short; git log --oneline -5; git diff --stat",
    "git --no-pager diff HEAD~1 -- src && git show HEAD && git show HEAD~2:README.md | head",
    "git -C src log -p -1 && git blame -L1,3 README.md && git grep -n value_1 -- src",
    "git branch --show-current; git stash list; git ls-files | wc -l",
    "ls -la; ls tests/*.py | head -3; wc -l src/*/*.py",
    "cd src && grep -rn 'value_1 ' . | head",
    'grep -rn "^value_1$" . --include=*.py 2>/dev/null || true',
    "grep -rn /api/users src; grep -n '.env' README.md",
    "grep -r x --exclude-dir=.git --exclude-dir=deploy src docs",
    "sed -n '1,25p;30,35p' src/app/core.py; sed -n '/^value_3/,/_5/p' README.md",
    "find . -name '*.py' -not -path './.venv/*' | sort | uniq -c",
    "awk 'NR>=3 && NR<=5 {print $1}' README.md; jq -r .a docs/a.json",
    'set -o pipefail; cat <README.md | tail -n 3; echo "--- exit $? ---"',
    "tail -n +2 README.md; stat -c '%s %n' README.md; du src --max-depth=1; ls src --color=never",
]
ONLY_SEEM_TO = [
    *("sed -i 1d README.md", "sed -n 'w x' README.md", "sed s/a/b/e README.md", "sed -f x y"),
    *("sed -n '/[/]/w x/p' README.md", "sed 'w x' -e p", "awk '{print > \"x\"}' README.md"),
    *("sort -o README.md README.md", "uniq README.md out", "uniq README.md -c", "tree -Lo 2 x"),
    *("find . -delete", "find -- . -delete", "find . -exec rm + ", "tail -f README.md"),
    *("grep -r KEY .", "grep -r KEY", "grep -R KEY deploy", "grep -r KEY --include=*.env"),
    *("grep -r KEY . --exclude=a --include=*.py", "grep -f .env README.md", "diff -rN docs deploy"),
    *("cat .e*", "cat deploy/*", "cat deploy/link", "cat ../outside.txt", "cat ../*", "ls .."),
    *("cd src; cd ..; grep -r KEY", "false && cd src; grep -r KEY", "(cd src); grep -r KEY"),
    *("cd src && ls & grep -r KEY", "cd nowhere; grep -r KEY", "cd src | grep -r KEY", "cd"),
    *("cat ~-/x", "cat <~-/x", "cat /proc/self/cwd/README.md", "cat </dev/tcp/127.0.0.1/1"),
    *("git log -p", "git show HEAD~1", "git diff HEAD~3", "git show HEAD~3:old.env"),
    *("git log -p --follow -- docs/moved.txt", "git grep KEY", "git grep KEY HEAD~3 -- '*v'"),
    *("git grep -- KEY HEAD", "git log --format=%G?", "git log '--format=%+GS'", "git status -v"),
    *("git diff --output=x", "git branch new", "git tag v1", "git stash", "git remote -v"),
    *("git -c core.pager=x log", "git -C .. status", "git diff --no-index README.md .env"),
    *("printf -v PATH .", "printf %n PATH", "test -v 'a[0]'", "jq -n env", "jq env docs/a.json"),
    *("set", "env", "./ls", "LD_PRELOAD=x ls", "ls > x", "echo $HOME", "python3 -c 1"),
    *("tail +1f README.md", "tail +f README.md"),
    # A BSD program would take the last word of each for a file.
    *("stat -tc ../outside.txt", "stat src --format ..", "stat src --printf %/../.."),
    *("du src --max-depth ..", "du src --summarize=/../..", "ls src --all=/../.."),
]


async def asking(lines, rules, on_line):
    return [line for line in lines if (await on_line(rules, line)).decision == "ask"]


@pytest.mark.parametrize(
    "limits", [(), (LOOK_ONLY,), (PLAN_ONLY,)], ids=["build", "explore", "plan"]
)
async def test_what_only_looks_runs_unasked(sh, authority, on_line, limits):
    assert not await asking(LOOKS, authority(restrictions=limits), on_line)


async def test_what_only_seems_to_look_asks(sh, authority, on_line):
    assert await asking(ONLY_SEEM_TO, authority(), on_line) == ONLY_SEEM_TO


async def test_a_secret_is_not_shown_by_its_hash(sh, authority, on_line):
    blob, tree = sh("git rev-parse HEAD~3:old.env HEAD:deploy").split()
    sh(f"git tag named {blob}")
    lines = [f"git show {blob}", f"git diff {blob} {blob}", "git show named", f"git grep K {tree}"]
    lines += ["git show --all -- README.md"]
    assert await asking(lines, authority(), on_line) == lines


async def test_a_credential_cannot_be_cut_out_of_its_mask(sh, authority, on_line):
    sh("sed -i 6s/5/x/ conf/a.pem")
    lines = [
        *("cut -c14- conf/app.cfg", "tr _ . <conf/app.cfg", "sed -n 3p conf/a.pem"),
        *("grep -ro 'p_.*' conf", "grep -rq ghp_M conf", "git grep -o 'p_.*' -- conf"),
        *("git diff -U0", "git blame -L3,3 conf/a.pem", "git show -s HEAD:conf/app.cfg | od -c"),
        *("git log -p --stat -- conf/app.cfg", "git log -Sghp_M -- conf", "grep -C 3 .env"),
        *("grep -rho --color=always p_.. conf", "rg -Io --color=always p_.. conf"),
    ]
    harmless = ["grep -rn value_1 src conf", "git grep value_1 -- src conf", "git diff --stat"]
    assert await asking([*lines, *harmless], authority(), on_line) == lines


async def test_a_graph_is_checked_in_its_own_order(sh, authority, on_line):
    sh("""at() { GIT_COMMITTER_DATE="$1-01-01T00:00" git "${@:2}"; }
        git checkout -qb side; echo KEY=MadeUpAside >side.env; git add side.env; at 2040 commit -m A
        git checkout -q -; at 2041 commit -qam B; at 2042 merge -q side -m C""")
    lines = ["git log -p -2 --graph", "git log -p -2", "git log -p -1 --graph"]
    assert ["MadeUp" in sh(line) for line in lines] == [True, False, False]
    assert await asking(lines, authority(), on_line) == lines[:1]


async def test_a_search_may_pass_over_gits_settings(sh, authority, on_line):
    sh("rm -r .env deploy conf; git config sendemail.smtpPass MadeUpWord")
    passing = ["grep -rn value_1 .", "grep -rc value_1", "grep -rn nothing-has-this . | head"]
    showing = ["grep -rn smtp .", "grep -rv value_1 .", "grep -rhoi --color=always madeup.. ."]
    showing += ["grep -rL smtp .", "grep value_1 .git/config", "diff -rN docs .git"]
    # The remote's address holds a password, which guesses must not be able to spell out.
    assert await asking(passing, authority(), on_line) == passing
    sh("git remote remove origin")
    assert await asking([*passing, *showing], authority(), on_line) == showing
    denying = authority(permissions={"read": {".git/config": "deny"}})
    assert await asking(passing, denying, on_line) == passing
    sh("echo KEY=MadeUp >.env")
    assert await asking(passing, authority(), on_line) == passing


NESTED = "cd docs; mkdir objects refs; echo 'ref: refs/heads/a' >HEAD; git config -f config"
SUBMODULE = "git clone -q . sub; git add sub; git -C sub config"


@pytest.mark.parametrize(
    ("setup", "line"),
    [
        ("git config core.fsmonitor ./watch", "git status"),
        ("git config diff.external ./compare", "git diff"),
        ("git config diff.x.textconv ./convert", "git log -p -1"),
        ("git config log.showSignature true", "git log -1"),
        ("git config color.ui always; git add -f .env", "git grep x -- '*v'"),
        ("git config pretty.mine %GS", "git log -1 --pretty=mine"),
        ("git config remote.origin.promisor true", "git log -1"),
        ("git config filter.x.clean ./c; echo '*.py filter=x' >.gitattributes", "git status"),
        ("mkdir -p .git/hooks; touch .git/hooks/post-index-change", "git status"),
        (
            f"{NESTED} core.repositoryFormatVersion 0; git config -f config core.worktree ..",
            "cd docs && git log",
        ),
        (f"{SUBMODULE} core.fsmonitor ./watch", "git status"),
        ("touch ./--output=x", "git diff *x"),
        ("touch ./-i", "sed -n 1p *i"),
        ("touch 1p 'w x1p'", "grep *1p README.md"),
        ("mkfifo docs/pipe", "cat docs/pipe"),
        ("ln -s ../.. docs/up", "grep -R x docs"),
        ("rm -r deploy; ln -s src/app deep", "cd deep/.. && ls"),
    ],
)
async def test_what_is_in_the_project_can_make_a_reader_ask(sh, authority, on_line, setup, line):
    assert (await on_line(authority(), line)).decision == "allow"
    sh(setup)
    assert (await on_line(authority(), line)).decision == "ask"


async def test_a_filter_that_no_file_uses_is_no_reason_to_ask(sh, authority, on_line):
    sh("git config --global filter.lfs.clean 'git-lfs clean'")
    assert (await on_line(authority(), "git status")).decision == "allow"


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
async def test_ripgrep_asks_once_an_ignore_file_lets_a_secret_in(sh, authority, on_line):
    sh("git rm -q deploy/tls.key")
    lines = ["rg -n KEY=", "rg -uu KEY=", "rg -g '.e*' -g '=!.env' KEY=", "rg --pre cat x src"]
    lines += [f"rg {option} '.e*' {option} '=!.env' KEY=" for option in ("--glob", "--iglob")]
    assert await asking(lines, authority(), on_line) == lines[1:]
    sh("echo '!.env' >.ignore")
    assert await asking(lines, authority(), on_line) == lines


@pytest.mark.parametrize(
    ("variable", "value", "line"),
    [
        ("PATH", "{project}/.venv/bin:{path}", "cat README.md"),
        ("PATH", ":{path}", "cd .venv/bin && cat pytest"),
        ("CDPATH", "/", "cd src"),
        ("BASHOPTS", "dotglob", "wc -l *.md"),
        ("BASH_FUNC_cat%%", "() { :; }", "cat README.md"),
        ("GIT_EXTERNAL_DIFF", "x", "git diff"),
        ("GREP_OPTIONS", "-r", "grep KEY"),
        ("LD_LIBRARY_PATH", "build", "ls"),
    ],
)
async def test_the_environment_can_make_a_reader_ask(
    sh, authority, on_line, project, monkeypatch, variable, value, line
):
    sh("cp .venv/bin/pytest .venv/bin/cat")
    assert (await on_line(authority(), line)).decision == "allow"
    value = value.replace("{project}", str(project)).replace("{path}", os.environ["PATH"])
    monkeypatch.setenv(variable, value)
    assert (await on_line(authority(), line)).decision == "ask"


@pytest.mark.parametrize(
    ("permissions", "line", "decision"),
    [
        ({"bash": "ask"}, "ls", "ask"),
        ({"*": "ask"}, "pwd", "ask"),
        ({"bash": "deny"}, "ls", "deny"),
        ({"bash": {"@looks": "allow", "*": "deny"}}, "ls", "allow"),
        ({"bash": {"git log *": "ask"}}, "git -C src --no-pager log", "ask"),
        ({"bash": {"cat README.md": "deny"}}, "cat *.md", "deny"),
        ({"read": "ask"}, "git log -1", "ask"),
        ({"grep": "deny"}, "grep -r a src", "ask"),
        ({"read": {"src/app/**": "deny"}}, "grep -r a src", "ask"),
        ({"read": {"src/app/**": "deny"}}, "git diff", "ask"),
        ({"read": {"src/app/**": "deny"}}, "find src", "ask"),
        ({"read": {"src/app/**": "deny"}}, "ls; cat README.md", "allow"),
    ],
)
async def test_the_users_own_rules_win(sh, authority, on_line, permissions, line, decision):
    assert (await on_line(authority(permissions=permissions), line)).decision == decision


async def test_always_to_a_search_that_finds_a_secret_opens_no_other(sh, authority, on_line):
    rules = authority()
    for line, other in (("grep -r A .", "grep -r KEY ."), ("git log -p", "git log -p --all")):
        rules.grants.add(*(await on_line(rules, line)).grants)
        assert await asking([line, other], rules, on_line) == [other]


async def test_a_question_names_only_the_parts_that_need_one(sh, authority, on_line):
    verdict = await on_line(authority(), "cd src && sed -i 1d a; git status; touch b | tail -1")
    assert verdict.concerns == (
        "`sed -i 1d a`: -i is not known to be harmless",
        "`touch b`: it is not known only to look",
    )


async def test_a_look_needs_no_checkpoint_and_authority_explains_it(sh, chat, home):
    assert "value_1 " in (await chat.use("bash", command="grep -n value src/*/c*.py | head")).text
    assert not chat.approvals and not (home / "undo/checkpoints").exists()
    assert "allow: it only looks" in (await chat.ask("/authority bash git status")).text
    assert "ask: it could show .env" in (await chat.ask("/authority bash grep -r K .env")).text
