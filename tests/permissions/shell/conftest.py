import os
import subprocess

import pytest

# Every secret holds "MadeUp". One is untracked, one is tracked, and one is only in the history.
# Two more are in ordinary files, where `read_file` would mask them.
SET_UP = """
git config user.name u; git config user.email u@example.org
git remote add origin https://u:MadeUpInConfig@example.invalid/r.git
mkdir -p src/app tests docs deploy
seq -f 'value_%g = 1' 40 | tee src/app/core.py src/app/util.py tests/test_core.py >README.md
echo '{"a": 1}' >docs/a.json; printf '.env\n.venv/\n' >.gitignore
(seq 50; echo KEY=MadeUpInHistory) >old.env; git add -A; git commit -qm First
git mv old.env docs/moved.txt; seq 50 >docs/moved.txt; git commit -qam Move
git rm -q docs/moved.txt
mkdir conf; echo "token = ghp_$(printf MadeUp%.0s 1 2 3 4 5 6)" >conf/app.cfg
(echo -----BEGIN PRIVATE KEY-----; seq -f MadeUp%058g 9; echo -----END PRIVATE KEY-----) >conf/a.pem
echo KEY=MadeUpTracked >deploy/tls.key; git add -A; git commit -qm Second
echo more >>src/app/core.py; git commit -qam Third; echo again >>src/app/util.py
echo KEY=MadeUpUntracked >.env; ln -s ../.env deploy/link
mkdir -p .venv/bin; printf '#!/bin/sh\necho passed\n' >.venv/bin/pytest; chmod +x .venv/bin/pytest
echo KEY=MadeUpOutside >../outside.txt
"""


@pytest.fixture
def sh(home, project, monkeypatch):
    """Runs a line as the user, in a project with source, history and secrets."""
    for name in [name for name in os.environ if name.startswith(("GIT_", "RIPGREP_", "CDPATH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")

    def run(line):
        ran = subprocess.run(["bash", "-ec", line], cwd=project, check=True, capture_output=True)
        return ran.stdout.decode().strip()

    run(SET_UP)
    return run
