"""Each feature as a piece of work, in a small and a large size."""

import html
import itertools
import json
import sys
from dataclasses import replace
from pathlib import Path

from bench.interfaces.inputs import chunks, modules, pdf, prose, source
from bench.interfaces.work import END, LONG_PROMPT, PROMPT, Work
from magent.workspace.revisions import revision_of
from tests.support import wires
from tests.support.data import ROOT
from tests.support.model import Reply, call

KB, MB = 10**3, 10**6
FEATURES = {}


def feature(name, **sizes):
    """Register a function from a size to its Work. An underscore in a label is a space."""

    def register(make):
        for label, size in sizes.items():
            FEATURES[f"{name}: {label.replace('_', ' ').strip()}"] = lambda size=size: make(size)
        return make

    return register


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


@feature("One edit of several files", _2=2, _50=50)
def _(count):
    edits = [{"old_text": "number = ", "new_text": "count = "}]
    first, *others = (
        {"path": name, "expected_revision": revision_of(text.encode()), "edits": edits}
        for name, text in modules(count).items()
    )
    return Work(files=modules(count), replies=[call("edit_file", **first, more_files=others)])


@feature("A rewrite, accepted", _1_KB=KB, _90_KB=90 * KB)
def _(size):
    text = source(size)
    return Work(
        "",
        answer=Reply(chunks(f"````\n# {END}\n{text.replace('self', 'this')}````")),
        files={"a.py": text},
        visits="a.py",
        command=f'(magent-bench-rewrite "{PROMPT}")',
    )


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


@feature("A PDF", _1_page=1, _100_pages=100)
def _(pages):
    return Work(files={"a.pdf": pdf(pages)}, replies=[read("a.pdf")])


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


@feature("A look that runs unasked", _20_files=False, TREE=True)
def _(in_tree):
    look = call("bash", command="git log --oneline | head -5 && git status --short && ls | wc -l")
    return Work(files=modules(20), in_tree=in_tree, replies=[look], may_ask=False)


@feature("A background task, applied", _20_files=20, _2000_files=2000)
def _(count):
    return Work(
        "",
        files=modules(count),
        replies=[call("bash", command="sed -i s/number/count/ m*0.py")],
        settings='permissions.bash = "allow"',
        command=f'(magent-bench-task "{PROMPT}")',
        shows="Applied to the project",
    )


@feature("Steering", _1_KB=KB, _100_KB=100 * KB)
def _(size):
    steer = "(magent-steer (alist-get 'prompt magent-bench--job))"
    return Work(f"{PROMPT}\n{prose(size)}", meanwhile=LONG_PROMPT, command=steer)


@feature("`ask_user`, answered", _1_question=1, _5_questions=5)
def _(count):
    choices = [line for line in prose(20 * KB).splitlines() if len(line) > 80][: count + 4]
    questions = [{"question": prose(count * 350), "choices": choices}] * count
    return Work(replies=[call("ask_user", questions=questions)], needs_emacs=True)


@feature("`/plan`", _1_KB=KB, _30_KB=30 * KB)
def _(size):
    return Work(f"/plan {PROMPT}", answer=an_answer(size).answer)


@feature("Background commands", _1=1, _10=10)
def _(count):
    start = ("bash", {"command": "cat m0.py", "background": True})
    return Work(files=modules(1), replies=[Reply(calls=[*[start] * count, ("wait_agent", {})])])


@feature("Child agents", _1=1, _50=50)
def _(count):
    spawn = ("spawn_agent", {"agent": "general", "prompt": "Look around."})
    replies = [Reply(calls=[*[spawn] * count, ("wait_agent", {})])]
    return Work(replies=replies, settings=f"max_live_children = {count}")


@feature("A list of steps", _3_steps=3, _50_steps=50)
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


@feature("A Markdown command", among_1=1, among_500=500)
def _(count):
    text = f"---\ndescription: Explain\n---\n$ARGUMENTS\n\n{prose(3 * KB)}"
    return Work(f"/c0 {PROMPT}", files={f".magent/commands/c{n}.md": text for n in range(count)})


@feature("`/trust`", _1_file=1, _200_files=200)
def _(count):
    text = f"---\ndescription: Explains\n---\n{prose(2 * KB)}"
    files = {f".magent/agent/a{n}.md": text for n in range(count)}
    ways = {"command": "(magent-bench-trust)", "argv": ("trust", "--yes")}
    return Work("/trust", files=files, shows="Trusted until", **ways)


def after_changing(count, prompt, **traits):
    earlier = [call("bash", command="sed -i s/number/count/ m*.py")]
    return Work(prompt, files=modules(count), earlier=earlier, **traits)


@feature("`/diff`", _1_file=1, _500_files=500)
def _(count):
    return after_changing(count, "/diff", shows="+count = 0", command="(magent-review-changes)")


@feature("`/undo`", _1_file=1, _500_files=500)
def _(count):
    return after_changing(count, "/undo", shows="m0.py")


@feature("`/redo`", _1_file=1, _500_files=500)
def _(count):
    return after_changing(count, "/redo", shows="m0.py", after_that=("/undo",))


@feature("`/commit-message`", _1_file=1, _500_files=500)
def _(count):
    staging = [call("bash", command="sed -i s/number/count/ m*.py; git add .")]
    command = '(progn (pop-to-buffer "commit") (log-edit-mode) (magent-action-run-commit-message))'
    traits = {"command": command, "lisp": "(require 'log-edit)"}
    return Work("/commit-message", files=modules(count), earlier=staging, **traits)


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
