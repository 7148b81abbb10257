import subprocess
import sys

import pytest

from tests.support.data import ROOT
from tests.support.emacs import needs


@pytest.mark.timeout(300)
def test_a_short_soak_loses_nothing_and_leaves_nothing():
    needs()
    command = [sys.executable, "-m", "bench.soak", "--seconds=15", "--sessions=8", "--seed=1"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
