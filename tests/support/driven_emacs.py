"""A real Emacs with a session, which a test drives form by form. Between forms it is frozen."""

import hashlib
import json
import subprocess
import tempfile

from tests.support.acp import MAGENT
from tests.support.emacs import BATCH, needs
from tests.support.model import call


def lisp(text):
    return json.dumps(str(text), ensure_ascii=False)


def revision(content):
    data = content if isinstance(content, bytes) else content.read_bytes()
    return hashlib.sha256(data).hexdigest()


class DrivenEmacs:
    def __init__(self, model, folder):
        needs()
        self.model = model
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        setup = f"(setq magent-program '({lisp(MAGENT)}))"
        self.process = subprocess.Popen(
            [*BATCH, "-l", "magent-test-driven", "--eval", setup, "-f", "magent-test-obey"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )

    def __call__(self, forms):
        """The value of the last of `forms`, which must suit JSON. nil comes back as None."""
        self.process.stdin.write(json.dumps(f"(progn {forms})").encode() + b"\n")
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        self._log.seek(0)
        assert line.startswith(b'{"value"'), (line, self._log.read()[-3000:].decode())
        return json.loads(line)["value"]

    def use_ssh(self, sshd, folder):
        """Make `folder`, on the host of `sshd`, the session's project."""
        self(f"(magent-test-use-ssh {lisp(sshd.client_config)} {lisp(f'{sshd.prefix}{folder}/')})")

    def visit(self, path):
        """Make a buffer that visits `path` current, for the forms that follow."""
        self(f"(setq magent-test-buffer (find-file-noselect {lisp(path)})) nil")

    def text(self):
        return self("(save-restriction (widen) (buffer-substring-no-properties 1 (point-max)))")

    def use(self, tool, /, **arguments):
        """Have the model make one call, and return what it is told."""
        self.model.will(call(tool, **arguments), "Done.")
        assert self('(magent-test-prompt (magent-test-chat) "Go on.")') == "end_turn"
        return self.model.results()[-1]

    def edit(self, file, old, new, at=None):
        arguments = {"old_text": old, "new_text": new, "expected_revision": at or revision(file)}
        return self.use("edit_file", path=file.name, **arguments)

    def begin(self, tool, /, **arguments):
        """Like `use`, but leave the turn running."""
        self.model.will(call(tool, **arguments), "Done.")
        self("(magent-test-begin) nil")

    def finish(self):
        return self("(magent-test-until magent-test-ending)")

    def close(self):
        self.process.kill()
        self.process.communicate()
        self._log.close()
