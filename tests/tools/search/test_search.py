import re
import shutil

import pytest

from tests.support.driven_emacs import revision

FILES = {
    ".gitignore": "*.log\n/build/\n",
    ".hidden.py": "needle",
    "a.py": "one\nNeedle\n",
    "build/out.py": "needle",
    "debug.log": "needle",
    "src/.gitignore": "!kept.log\nlocal.py\n",
    "src/b.py": "needle",
    "src/deep/c.py": "hay",
    "src/kept.log": "needle",
    "src/local.py": "needle",
    "src/other.log": "needle",
}


@pytest.fixture(autouse=True, params=[("rg",), ("git",)], ids=["ripgrep", "without ripgrep"])
def programs(request, tmp_path, project, monkeypatch):
    """The only programs that searches can find."""
    (folder := tmp_path / "bin").mkdir()
    for name in request.param:
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    return folder


async def rows(chat, tool, pattern, **arguments):
    result = await chat.use(tool, pattern=pattern, **arguments)
    assert result.error is None, result.text
    if tool == "glob":
        return [line for line in result.text.split("\n") if not line.startswith(("[", "No files"))]
    files = re.findall(r"\[(\S+) revision=\w+\]((?:\n\d.*)+)", result.text)
    return [f"{name}:{row}" for name, rows in files for row in re.findall(r"\n(\d+:.*)", rows)]


async def test_grep_honours_ignore_files_and_gives_revisions(chat, project, programs):
    found = [".hidden.py:1:needle", "a.py:2:Needle", "src/b.py:1:needle", "src/kept.log:1:needle"]
    assert await rows(chat, "grep", "ne+dle") == found
    assert await rows(chat, "grep", "needle", path="src") == found[2:]
    assert await rows(chat, "grep", "needle", path="debug.log") == ["debug.log:1:needle"]
    result = await chat.use("grep", pattern="Needle", case_sensitive=True)
    assert result.text.startswith(
        f"[a.py revision={revision(project / 'a.py')[:8]}]\n1\tone\n2:Needle"
    )
    assert result.metadata["backend"] == ("ripgrep" if (programs / "rg").exists() else "git-grep")


async def test_grep_gives_no_sign_of_what_may_not_be_read(chat, project, configure):
    configure('permissions.read = { "private/**" = "deny" }')
    (project / "private").mkdir()
    for name in (".env", "private/a", "private/b\na.py"):
        (project / name).write_text("KEY=secret")
    (project / "link").symlink_to(".env")
    hit, miss = [await chat.use("grep", pattern=pattern) for pattern in ("KEY=s", "KEY=x")]
    assert hit.text == miss.text and hit.text.startswith("No matches.")
    assert await rows(chat, "glob", "private/*") == []


async def test_ignore_files_hold_without_git_and_an_empty_search_says_so(chat, project):
    shutil.rmtree(project / ".git")
    assert await rows(chat, "glob", "**/*.log") == ["src/kept.log"]
    (project / "debug.log").write_text("rare")
    result = await chat.use("grep", pattern="rare")
    assert result.text.startswith("No matches. Ignored files were skipped")


async def test_an_approved_folder_outside_the_project_is_searched(chat, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a").write_text("needle")
    (outside / ".env").write_text("needle")
    assert await rows(chat, "grep", "needle", path=str(outside)) == [f"{outside}/a:1:needle"]
    assert await rows(chat, "glob", "*", path=str(outside)) == [f"{outside}/a"]


async def test_grep_stops_at_its_limit_and_passes_over_binary_files(chat, project, configure):
    (project / "late").write_bytes(b"rare\n" + b"x\n" * 100_000 + b"\0")
    (project / "z").write_text("rare\n" + "-dash\n" * 50_000)
    assert "z:1:rare" in await rows(chat, "grep", "rare")
    configure("grep_max_matches = 3")
    result = await chat.use("grep", pattern="-dash")
    assert result.text.count(":-dash") == 3 and "more matches" in result.text
    assert "stopped early" in result.text


async def test_bad_searches_say_what_is_wrong(chat, programs):
    assert (await chat.use("grep", pattern="a[")).error == "invalid_arguments"
    assert (await chat.use("grep", pattern="a", path="missing")).error == "not_found"
    assert (await chat.use("glob", pattern="*", path="a.py")).error == "invalid_arguments"
    assert (await chat.use("glob", pattern="/etc/*")).error == "invalid_arguments"
    assert (await chat.use("glob", pattern="{1..99999}")).error == "invalid_arguments"
    shutil.rmtree(programs)
    assert (await chat.use("grep", pattern="a")).error == "missing_program"


async def test_glob_honours_ignore_files(chat, project):
    (project / "loop").symlink_to(".")
    for pattern, path, names in [
        ("*.py", ".", ".hidden.py a.py"),
        ("**/*.py", ".", ".hidden.py a.py src/b.py src/deep/c.py"),
        ("**/*.log", "src", "src/kept.log"),
        ("./s?c/*/*", ".", "src/deep/c.py"),
        ("{src/deep/c,a}.py", ".", "a.py src/deep/c.py"),
        (f"{project}/src/deep/**", ".", "src/deep/c.py"),
        ("*", "build", "build/out.py"),
    ]:
        assert await rows(chat, "glob", pattern, path=path) == names.split(), pattern


async def test_glob_gives_the_first_names_in_order_and_counts_the_rest(chat, project):
    for number in range(1500):
        (project / f"{number:04}.c").touch()
    result = await chat.use("glob", pattern="*.c")
    assert result.text.split("\n")[:500] == [f"{number:04}.c" for number in range(500)]
    assert "1000 more" in result.text
