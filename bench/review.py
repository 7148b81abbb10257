"""A review of 500 files, or as many as the argument says, in an Emacs that draws in a terminal."""

import json
import os
import pty
import subprocess
import sys
import threading

from bench.harness import print_table, scratch
from tests.support.acp import MAGENT
from tests.support.data import ROOT
from tests.support.emacs import BATCH, EMACS
from tests.support.model import Reply, call

SOURCE = "".join(f"def part_{n}(count):\n    return count + {n}\n\n\n" for n in range(25))
COMMAND = "sed -i 's/count + 3$/count - 3/; s/count + 20$/count - 20/' *.py"


def script(body):
    is_first = body["messages"][-1]["role"] == "user"
    return call("bash", command=COMMAND) if is_first else Reply("Done.")


def _drain(terminal):
    try:
        while os.read(terminal, 65536):
            pass
    except OSError:
        pass  # Emacs has gone


def _compiled(folder):
    folder.mkdir()
    form = f"""(setq byte-compile-dest-file-function
                 (lambda (file) (format "{folder}/%s.elc" (file-name-base file))))"""
    sources = (ROOT / "elisp").glob("*.el")
    subprocess.run([*BATCH, "--eval", form, "-f", "batch-byte-compile", *sources], check=True)
    return folder


def main(count):
    with scratch(script, 'generate_titles = false\npermissions.bash = "allow"') as (home, project):
        for number in range(count):
            (project / f"module_{number:04}.py").write_text(f"# Module {number}\n{SOURCE}")
        results, (ours, theirs) = home / "results.json", pty.openpty()
        form = f"""(progn (setq magent-program '({json.dumps(MAGENT)}))
                          (magent-bench-review {json.dumps(str(results))}))"""
        places = ["-L", _compiled(home / "elisp"), "-L", ROOT / "tests/elisp"]
        threading.Thread(target=_drain, args=(ours,), daemon=True).start()
        subprocess.run(
            [
                EMACS,
                "-Q",
                "-nw",
                *places,
                "-l",
                ROOT / "bench/magent-bench-review.el",
                "--eval",
                form,
            ],
            cwd=project,
            env=os.environ | {"TERM": "xterm", "LINES": "50", "COLUMNS": "160"},
            stdin=theirs,
            stdout=theirs,
            start_new_session=True,
            preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),  # makes it Emacs's own
            timeout=300,
            check=True,
        )
        rows = json.loads(results.read_text())
    print_table(
        [
            f"A review of {count} files",
            "Until it is drawn, ms",
            "Longest pause, ms",
            "Its CPU time, ms",
        ],
        rows,
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
