"""The `magent` command."""

import gc
import io
import os
import sys

from magent.cli.loading import loading_modules
from magent.cli.parser import make_parser
from magent.config.errors import MagentError, SettingsError, first_cause
from magent.content.text import printable

_USE_WSL = (
    "magent: Magent does not run on Windows itself. Use WSL: run `wsl --install`, "
    "then install Magent and Emacs inside it."
)


def main() -> int:
    if sys.platform == "win32":
        print(_USE_WSL, file=sys.stderr)
        return 1
    # httpx imports its own command line, with click and rich, whenever those are installed.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a character
    with loading_modules():
        arguments = make_parser(sys.argv[1:2]).parse_args()
    try:
        status: int = arguments.main(arguments)
        sys.stdout.flush()
    except BaseException as error:
        return _report(error)
    finally:
        gc.freeze()  # Python's last collection takes 0.1 s once the MCP SDK is loaded
    return status


def _report(error: BaseException) -> int:
    match cause := first_cause(error):
        case KeyboardInterrupt():
            return 130
        case BrokenPipeError():
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python complains as it exits
            return 141
        case MagentError():
            print(f"magent: {printable(str(cause))}", file=sys.stderr)
            return 2 if isinstance(cause, SettingsError) else 1
    raise error
