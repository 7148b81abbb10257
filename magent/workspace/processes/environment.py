"""The environment that commands run in."""

import os
import sys
from collections.abc import Collection, Mapping

# Nobody can answer a pager, an editor or a password prompt, so each must end or fail at once.
_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MANPAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "false",
    "GIT_SEQUENCE_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "false",
    "SSH_ASKPASS": "false",
    "SUDO_ASKPASS": "false",
    "DEBIAN_FRONTEND": "noninteractive",
    "TERM": "dumb",
}


def own_environment() -> dict[str, str]:
    """This process's environment, less the virtual environment that runs Magent itself."""
    environment = dict(os.environ)
    if sys.prefix != sys.base_prefix:
        if environment.get("VIRTUAL_ENV") == sys.prefix:
            del environment["VIRTUAL_ENV"]
        own = os.path.join(sys.prefix, "bin")
        folders = environment.get("PATH", os.defpath).split(os.pathsep)
        environment["PATH"] = os.pathsep.join(folder for folder in folders if folder != own)
    return environment


def command_environment(users: Mapping[str, str], withheld: Collection[str]) -> dict[str, str]:
    kept = {name: value for name, value in users.items() if name not in withheld}
    kept.pop("BASH_ENV", None)
    return kept | _UNATTENDED
