"""What the tests of other agents' files share."""

import os
from pathlib import Path


def users(name):
    """A path in the home folder that the test was given."""
    return Path(os.environ["HOME"], name)


def notices(chat):
    return "\n".join(chat.notices)
