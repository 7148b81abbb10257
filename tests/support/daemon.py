import subprocess

from tests.support.acp import MAGENT, connect


class Daemon:
    """`magent serve` as a real process."""

    def __init__(self, home):
        self.home, self.process = home, None

    def start(self):
        (self.home / "server.json").unlink(missing_ok=True)
        self.process = subprocess.Popen([MAGENT, "serve"], stdin=subprocess.DEVNULL)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def connect(self):
        if not self.process or self.process.poll() is not None:
            self.start()
        return connect(self.home)
