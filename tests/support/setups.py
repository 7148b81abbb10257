"""What the tests of other agents' files share."""

import os
from pathlib import Path

from magent.content.events import Notice


def users(name):
    """A path in the home folder that the test was given."""
    return Path(os.environ["HOME"], name)


def notices(chat):
    return "\n".join(event.text for event in chat.events if isinstance(event, Notice))


def last_prompt(model):
    return model.messages("user")[-1]["content"]
