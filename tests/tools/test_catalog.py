import subprocess
import sys

LOAD = "import sys, magent.tools.catalog as tools; tools.catalog(); print(*sys.modules)"


def test_listing_the_tools_imports_no_library_that_only_a_call_needs():
    loaded = subprocess.check_output([sys.executable, "-c", LOAD], text=True).split()
    assert "magent.tools.search.glob" in loaded
    libraries = {"pathspec", "wcmatch", "imagesize", "xml", "lxml", "pypdf", "mcp"}
    assert not libraries.intersection(loaded)
