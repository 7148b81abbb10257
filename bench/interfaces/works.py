"""Each feature as a piece of work, in a small and a large size.

The inputs are the Python library's own source and Magent's manual, so none was made for the timing.
"""

import argparse
import html
import itertools
import json
import sys
import sysconfig
from dataclasses import dataclass, field, replace
from pathlib import Path

from magent.workspace.revisions import revision_of
from tests.support import wires
from tests.support.data import ROOT
from tests.support.model import Reply, call

GREETING, EARLIER_PROMPT, PROMPT, END = "Hello.", "First this.", "Go on.", "All done."
KB, MB = 10**3, 10**6
FEATURES = {}


@dataclass
class Work:
    prompt: str = PROMPT
    replies: list[Reply] = field(default_factory=list)  # what the model does before it answers
    answer: Reply = field(default_factory=lambda: Reply(END))
    shows: str = END  # proof that the user got the result
    files: dict[str, str | bytes] = field(default_factory=dict)  # committed in the project
    skills: int = 0
    pages: dict[str, str] = field(default_factory=dict)  # served at SITE
    settings: str = ""
    api: str = "openai-chat"
    in_tree: bool = False
    earlier: list[Reply] | None = None  # a turn before the timed one
    stored_turns: int = 0
    forks: int = 0  # copies of those turns that the ledger must hold afterwards
    needs_emacs: bool = False
    command: str | None = None  # what M-x runs, in place of an Action that sends the prompt
    argv: tuple[str, ...] | None = None  # the same for the terminal, in place of `magent run`
    visits: str | None = None
    lisp: str = "nil"  # evaluated in that buffer, before the chat opens
    is_remote: bool = False
    is_cold: bool = False  # nothing runs or is loaded yet


def feature(name, **sizes):
    """Register a function from a size to its Work. An underscore in a label is a space."""

    def register(make):
        for label, size in sizes.items():
            FEATURES[f"{name}: {label.replace('_', ' ').strip()}"] = lambda size=size: make(size)
        return make

    return register


def text_of(files, size):
    """Whole lines of `files`, over and over, up to `size` characters."""
    text = "".join(file.read_text(errors="replace") for file in sorted(files))
    return (text * (size // len(text) + 1))[:size].rpartition("\n")[0] + "\n"


def source(size):
    return text_of(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"), size)


def prose(size):
    return text_of((ROOT / "docs").glob("*.md"), size)


def modules(count):
    text = Path(argparse.__file__).read_text()[:3000]
    return {f"m{n}.py": f"number = {n}\n{text}\n" for n in range(count)}


def chunks(text):
    return [text[start : start + 16] for start in range(0, len(text), 16)]


def read(path, **more):
    return call("read_file", path=path, source="disk", **more)


FEATURES["The first chat of an Emacs, to its first answer"] = lambda: Work(
    is_cold=True, needs_emacs=True
)


@feature("An answer", _1_KB=KB, _100_KB=100 * KB)
def an_answer(size):
    return Work(answer=Reply(chunks(f"{prose(size)}\n{END}")))


@feature("Reasoning", _1_KB=KB, _100_KB=100 * KB)
def _(size):
    return Work(answer=Reply(END, reasoning=prose(size)))


@feature("A pasted prompt", _1_KB=KB, _100_KB=100 * KB)
def _(size):
    return Work(f"{PROMPT}\n{source(size)}")


@feature("Rounds of `read_file`", _1=1, _100=100)
def reads(count):
    return Work(files=modules(count), replies=[read(name) for name in modules(count)])


@feature("A file's last page", _10_KB=10 * KB, _100_MB=100 * MB)
def a_page(size):
    text = source(size)
    return Work(files={"a.py": text}, replies=[read("a.py", start_line=text.count("\n") - 50)])


@feature("`write_file`, approved", _1_KB=KB, _200_KB=200 * KB)
def _(size):
    content = source(size)
    return Work(
        replies=[call("write_file", path="a.py", content=content, expected_revision="absent")],
        settings='permissions.write = "ask"',
    )


@feature("`edit_file`", _10_KB=10 * KB, _10_MB=10 * MB)
def an_edit(size, **traits):
    text = f"{source(size)}last = 'line'\n"
    change = {"old_text": "last = 'line'", "new_text": "last = 'word'"}
    edit = call("edit_file", path="a.py", expected_revision=revision_of(text.encode()), **change)
    return Work(files={"a.py": text}, replies=[edit], **traits)


@feature("`edit_file` in a buffer", _10_KB=10 * KB, _2_MB=2 * MB)
def _(size):
    return an_edit(size, visits="a.py", needs_emacs=True)


@feature("Reading a buffer", _10_KB=10 * KB, _2_MB=2 * MB)
def _(size):
    replies = [
        call("read_file", path="a.py", source="live-buffer"),
        call("emacs_read", operation="buffer_info", target="a.py"),
    ]
    return Work(files={"a.py": source(size)}, replies=replies, visits="a.py", needs_emacs=True)


@feature("Flymake's problems", _10=10, _1000=1000)
def _(count):
    return Work(
        files={"a.el": "".join(f'(defun f{n} () "no stop")\n' for n in range(count // 2))},
        replies=[call("emacs_read", operation="diagnostics", target="a.el")],
        visits="a.el",
        lisp="(progn (setq flymake-diagnostic-functions '(elisp-flymake-checkdoc)) (flymake-mode))",
        needs_emacs=True,
    )


@feature("An image", _1=1, _20=20)
def _(count):
    images = {f"{n}.png": (ROOT / "docs/screenshot.png").read_bytes() for n in range(count)}
    return Work(files=images, replies=[read(name) for name in images])


@feature("Both kinds of eval", a_number=1, _1_MB=MB)
def _(size):
    replies = [call(t, sexp=f"(make-string {size} ?x)") for t in ("emacs_eval", "emacs_eval_live")]
    return Work(replies=replies, needs_emacs=True)


@feature("`grep`", _20_files=False, TREE=True)
def a_search(in_tree):
    search = call("grep", pattern=r"def \w+_tzinfo\(|number = 7$")
    return Work(files=modules(20), in_tree=in_tree, replies=[search])


@feature("`glob`", _20_files=False, TREE=True)
def _(in_tree):
    return Work(files=modules(20), in_tree=in_tree, replies=[call("glob", pattern="**/*.py")])


@feature("A command's output", _1_KB=KB, _100_MB=100 * MB)
def an_output(size):
    return Work(files={"log": source(size)}, replies=[call("bash", command="cat log")])


@feature("A command with a checkpoint", _20_files=False, TREE=True)
def _(in_tree):
    return Work(files=modules(20), in_tree=in_tree, replies=[call("bash", command="sleep 0")])


@feature("Background commands", _1=1, _10=10)
def _(count):
    start = ("bash", {"command": "cat m0.py", "background": True})
    return Work(files=modules(1), replies=[Reply(calls=[*[start] * count, ("wait_agent", {})])])


@feature("Child agents", _1=1, _50=50)
def _(count):
    spawn = ("spawn_agent", {"agent": "general", "prompt": "Look around."})
    replies = [Reply(calls=[*[spawn] * count, ("wait_agent", {})])]
    return Work(replies=replies, settings=f"max_live_children = {count}")


@feature("A plan", _3_steps=3, _50_steps=50)
def _(count):
    lines = itertools.islice(filter(None, prose(20 * KB).splitlines()), count)
    return Work(
        replies=[call("update_plan", plan=[{"step": s, "status": "pending"} for s in lines])]
    )


@feature("`web_open`", _20_KB=20 * KB, _5_MB=5 * MB)
def _(size):
    body = "".join(f"<p>{html.escape(part)}</p>" for part in prose(size).split("\n\n"))
    return Work(pages={"/a": f"<html><body>{body}"}, replies=[call("web_open", url="SITE/a")])


@feature("`web_search`", _1_result=1, _20_results=20)
def _(count):
    found = [{"url": f"https://example.org/{n}", "title": "A page", "content": prose(500)}
             for n in range(count)]  # fmt: skip
    return Work(
        pages={"/search": json.dumps({"results": found})},
        settings='web_search_source = "a"\nsearch_sources.a = {api="searxng", url="SITE/search"}',
        replies=[call("web_search", query="nursery", max_results=count)],
    )


@feature("MCP calls", _1=1, _50=50)
def _(count):
    zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
    server = Path(sys.executable).with_name("mcp-server-time")
    return Work(
        settings=f'permissions.mcp = "allow"\nmcp_servers.time.command = "{server}"',
        replies=[call("mcp__time__convert_time", time=f"09:{n:02}", **zones) for n in range(count)],
    )


@feature("Hooks before a read", _1=1, _20=20)
def _(count):
    settings = "hooks.before_tool = [" + '{command = "true"},' * count + "]"
    return Work(files=modules(1), replies=[read("m0.py")], settings=settings)


@feature("A skill", among_1=1, among_500=500)
def _(count):
    return Work(f"/$skill-0 {PROMPT}", skills=count)


@feature("`/skills`", _1=1, _500=500)
def _(count):
    ways = {"command": "(magent-list-skills)", "argv": ("skills", "list")}
    return Work("/skills", skills=count, shows="skill-0", **ways)


def after_changing(count, prompt, **traits):
    earlier = [call("bash", command="sed -i s/number/count/ m*.py")]
    return Work(prompt, files=modules(count), earlier=earlier, **traits)


@feature("`/diff`", _1_file=1, _500_files=500)
def _(count):
    return after_changing(count, "/diff", shows="+count = 0", command="(magent-review-changes)")


@feature("`/undo`", _1_file=1, _500_files=500)
def _(count):
    return after_changing(count, "/undo", shows="m0.py")


@feature("`/commit-message`", _1_file=1, _500_files=500)
def _(count):
    staging = [call("bash", command="sed -i s/number/count/ m*.py; git add .")]
    command = '(progn (pop-to-buffer "commit") (log-edit-mode) (magent-action-run-commit-message))'
    return Work("/commit-message", files=modules(count), earlier=staging, command=command)


@feature("`/doctor`", _20_files=False, TREE=True)
def _(in_tree):
    return Work("/doctor", files=modules(20), in_tree=in_tree, command="(magent-action-run-doctor)")


@feature("The audit log", _1_call=1, _1000_calls=1000)
def _(count):
    earlier = [Reply(calls=read("m0.py").calls * count)]
    ways = {"command": "(magent-open-audit)", "argv": ("audit",)}
    return Work("", files=modules(1), earlier=earlier, shows="read_file", **ways)


def folders(count):
    files = {f"p{n}/a.py": "pass\n" for n in range(count)}
    return Work(files=files, replies=[call("glob", pattern="**/*.py")])


def variant(name, make, traits, **sizes):
    feature(name, **sizes)(lambda size: replace(make(size), needs_emacs=True, **traits))


REMOTE = {"is_remote": True}
variant("TRAMP, a page", a_page, REMOTE, _10_KB=10 * KB, _2_MB=2 * MB)
variant("TRAMP, `edit_file`", an_edit, REMOTE, _10_KB=10 * KB, _2_MB=2 * MB)
variant("TRAMP, a command's output", an_output, REMOTE, _1_KB=KB, _10_MB=10 * MB)
variant("TRAMP, `grep`", a_search, REMOTE, _20_files=False, TREE=True)
variant("TRAMP, `glob`", folders, REMOTE, _2_folders=2, _200_folders=200)

NATIVE = {"lisp": "(magent-bench-use-gptel nil)"}
RELAYED = {"lisp": "(magent-bench-use-gptel t)"}
variant("gptel's model, rounds", reads, NATIVE, _1=1, _100=100)
variant("Relayed by gptel, rounds", reads, RELAYED, _1=1, _30=30)
variant("Relayed by gptel, an answer", an_answer, RELAYED, _1_KB=KB, _100_KB=100 * KB)


def with_history(name, prompt, shows=END, **traits):
    register = feature(name, _200_turns=200, _2000_turns=2000)
    register(lambda turns: Work(prompt, shows=shows, stored_turns=turns, **traits))


with_history("Reopening, and a turn", PROMPT)
for api in wires.APIS[1:]:
    with_history(f"The same, over `{api}`", PROMPT, api=api, answer=wires.reply(api, END))
with_history("`/compact`", "/compact", "ompacted")
with_history("`/context`", "/context", "ools")
with_history(
    "Fork", "", "", forks=1, command="(magent-fork-session)", argv=("sessions", "fork", "ID")
)
with_history("Search", "", "fine", argv=("sessions", "search", "fine"))
with_history(
    "Export as Org",
    "",
    "Read file 199",
    command='(magent-export-session "org")',
    argv=("sessions", "show", "ID", "--format", "org"),
)
