"""What Magent adds to Emacs's start-up, beside loading Org. Compiled, its budget is a tenth."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.harness import print_table
from tests.support.data import ROOT
from tests.support.emacs import EMACS

RUNS = 15
LOADED = ("magent.el", "magent-mode.el", "magent-options.el", "magent-defaults.el")
MAGENT = "(require 'magent) (magent-mode)"


def measure(forms: str, folder: Path) -> tuple[float, int]:
    """The median milliseconds that `forms` take in a fresh Emacs, and what they leave running."""
    program = f"""(let ((start (current-time)) (timers (length timer-list))) {forms}
                    (princ (format "%f %d" (* 1000 (float-time (time-since start)))
                                   (+ (length (process-list)) (- (length timer-list) timers)))))"""
    command = [str(EMACS), "-Q", "--batch", "-L", str(folder), "--eval", program]
    runs = [subprocess.check_output(command, text=True).split() for _ in range(RUNS)]
    return statistics.median(float(ms) for ms, _ in runs), max(int(count) for _, count in runs)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ROOT / "elisp", Path(scratch, "elisp")))
        org, _ = measure("(require 'org)", folder)
        source = measure(MAGENT, folder)
        compiler = [str(EMACS), "-Q", "--batch", "-L", ".", "-f", "batch-byte-compile"]
        subprocess.run([*compiler, *LOADED], cwd=folder, check=True)
        compiled = measure(MAGENT, folder)
    loads = {"compiled": compiled, "from source": source}
    rows = [(f"`{MAGENT}`, {how}", ms, f"{ms / org:.1%}", n) for how, (ms, n) in loads.items()]
    header = ["Load", "Median ms", "Share of Org", "Processes and timers started"]
    print_table(header, [("`(require 'org)`", org, "", ""), *rows])
    return int(compiled[0] > org / 10 or any(started for _, started in loads.values()))


if __name__ == "__main__":
    sys.exit(main())
