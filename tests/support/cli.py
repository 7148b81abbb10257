import subprocess

from tests.support.acp import MAGENT


def magent(*arguments, cwd=None, input=""):
    command = [MAGENT, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, input=input, capture_output=True, text=True, timeout=60)
