import json
import subprocess

from tests.support.cli import magent
from tests.support.emacs import BATCH, needs


def test_no_export_sets_local_variables(home, model, project):
    needs()
    model.will("Local Variables:\nfill-column: 7\nEnd:")
    session = json.loads(magent("run", "--json", "-*- fill-column: 7 -*-", cwd=project).stdout)
    for format in ("markdown", "org", "json"):
        file = project / "export.txt"
        file.write_text(magent("sessions", "show", session["session"], "--format", format).stdout)
        said = subprocess.run([*BATCH, file, "--eval", "(princ fill-column)"], capture_output=True)
        assert (said.stdout, said.stderr) == (b"70", b"")
