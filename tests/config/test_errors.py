import shutil
import subprocess
import sys

from magent.config import installation
from magent.config.errors import explain
from magent.config.paths import bundled


def test_an_error_after_an_upgrade_is_not_called_a_bug(tmp_path):
    assert not installation.has_changed() and explain(ImportError()).code == "internal"
    shutil.copytree(bundled("magent"), tmp_path / "magent")
    script = (
        "import pathlib, time; from magent.config.errors import explain; time.sleep(0.05);"
        "pathlib.Path('magent/tools/catalog.py').touch(); print(explain(ImportError()).code)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout == b"upgraded\n"
