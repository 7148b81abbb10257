import json
import random
import subprocess

from magent.content.org import markdown_to_org
from tests.support.emacs import BATCH, needs

PIECES = [
    *("src_sh{id}", "call_f()", "[[elisp:(id)]]", "[x](shell:id)", "<elisp:id>", "shell:id"),
    *("#+begin_src sh\nid\n#+end_src", "#+end_example", "#+call: f()", "#+macro: m (eval 1)"),
    *("{{{m}}}", "%%(id)", "<%%(id)>", "#+setupfile: x", "#+begin: id\n#+end:", "@@html:x@@"),
    *("| a |\n|---|\n| :=(id) |", "#+TBLFM: $1=1", "src&#95;sh{id}", "\\[\\[elisp:id]]", "[[x]]"),
    *(
        "```",
        "`",
        "*",
        "**",
        "# ",
        "- ",
        "1. ",
        "> ",
        "    ",
        "\n",
        "\n\n",
        "\n\n",
        " ",
        "src",
        "_",
    ),
]
RUNNABLE = """
(dolist (text (append (json-parse-string (read-string "")) nil))
  (with-temp-buffer
    (insert text)
    (org-mode)
    (org-element-map (org-element-parse-buffer)
        '(src-block inline-src-block babel-call inline-babel-call macro keyword diary-sexp
          dynamic-block export-block export-snippet timestamp link)
      (lambda (element)
        (unless (equal (org-element-property :type element) "https")
          (princ (format "%s in %S\n" (car element) text)))))))"""


def runnable_in(texts):
    needs()
    command = [*BATCH, "-l", "org-element", "--eval", RUNNABLE]
    return subprocess.check_output(command, input=json.dumps(texts) + "\n", text=True)


def test_markdown_becomes_org():
    markdown = (
        "# Plan\n\n**Use** `x`, see [docs](https://example.org).\n\n1. a\n   - b\n\n```\n* c\n```"
    )
    assert markdown_to_org(markdown, 1) == (
        "** Plan\n\n*Use* ~x~, see [[https://example.org][docs]].\n\n1. a\n   - b\n\n"
        "#+begin_example\n,* c\n#+end_example"
    )


def test_org_finds_nothing_to_run_in_any_mix_of_hostile_text():
    chance = random.Random(1)
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 7))) for _ in range(400)]
    assert "inline-src-block" in runnable_in(["src_sh{id}"])
    assert runnable_in([markdown_to_org(text, 1) for text in texts]) == ""
