"""What the tests of undo and of the review share."""

import os
import re
from pathlib import Path

from tests.support.review import changed

WAIT = "touch .git/waiting; until [ -e .git/go ]; do sleep 0.02; done"
TWO = changed(n5="five", n30="thirty")


def kept_files(said):
    """What is in the folder that an answer of /undo or /redo names."""
    named = re.search("days in `(.*)`", said)
    folder = Path(named[1]) if named else Path(os.devnull)
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def tree(folder):
    return {
        str(path.relative_to(folder)): (path.is_file() and path.read_bytes(), path.lstat().st_mode)
        for path in folder.rglob("*")
        if ".git" not in path.parts
    }
