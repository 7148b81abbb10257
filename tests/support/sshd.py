"""A real sshd on loopback, with keys of its own, and a host that looks different from ours."""

import contextlib
import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time

import psutil
import pytest

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin:/usr/local/sbin")


def needs_sshd():
    if not (SSHD and shutil.which("ssh")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs OpenSSH's client and server")


def can_overlay():
    probe = ["unshare", "--mount", "mount", "--bind", "/tmp", "/tmp"]
    return shutil.which("unshare") and not subprocess.run(probe, capture_output=True).returncode


class Sshd:
    """With `overlay=(real, seen)`, logins find the folder `real` at `seen`, where we do not."""

    def __init__(self, folder, overlay=None):
        needs_sshd()
        folder.mkdir()
        for name in ("host", "user"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name]
            subprocess.run(keygen, check=True)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.prefix = f"/ssh:{getpass.getuser()}@127.0.0.1#{self.port}:"
        self.client_config, self.log = folder / "ssh_config", folder / "log"
        self.client_config.write_text(
            f"IdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
            f"UserKnownHostsFile {folder}/known\nKexAlgorithms curve25519-sha256\n"
        )
        public = (folder / "host.pub").read_text()
        (folder / "known").write_text(f"[127.0.0.1]:{self.port} {public}")
        (folder / "config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nUsePAM no\n"
            f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv HOME={folder}\n"
        )
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        argv = [SSHD, "-D", "-f", str(folder / "config"), "-E", str(self.log)]
        if overlay:
            script = f'{shlex.join(["mount", "--bind", *map(str, overlay)])} && exec "$@"'
            argv = ["unshare", "--mount", "sh", "-c", script, "sh", *argv]
        self.process = subprocess.Popen(argv, stdin=subprocess.DEVNULL)
        while not (self.log.exists() and "listening" in self.log.read_text()):
            assert self.process.poll() is None, self.log.exists() and self.log.read_text()
            time.sleep(0.01)

    def close(self):
        if self.process.poll() is None:
            logins = psutil.Process(self.process.pid).children()
            self.process.kill()
            self.process.wait()
            for login in logins:
                with contextlib.suppress(psutil.NoSuchProcess):
                    login.kill()
