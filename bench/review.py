"""A review of 500 files, or as many as the argument says, in an Emacs that draws in a terminal."""

import sys
from pathlib import Path

from bench.harness import print_table, scratch
from bench.screen import on_a_screen
from tests.support.model import Reply, call

SOURCE = "".join(f"def part_{n}(count):\n    return count + {n}\n\n\n" for n in range(25))
COMMAND = "sed -i 's/count + 3$/count - 3/; s/count + 20$/count - 20/' *.py"


def script(body):
    is_first = body["messages"][-1]["role"] == "user"
    return call("bash", command=COMMAND) if is_first else Reply("Done.")


def main(count):
    with scratch(script, 'generate_titles = false\npermissions.bash = "allow"') as (home, project):
        for number in range(count):
            (project / f"module_{number:04}.py").write_text(f"# Module {number}\n{SOURCE}")
        driver = Path(__file__).with_name("magent-bench-review.el")
        rows = on_a_screen(driver, "(magent-bench-review)", home, project)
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
