import importlib

import pytest

from tests.support.data import ROOT


@pytest.mark.parametrize("name", sorted(file.stem for file in ROOT.glob("bench/[a-z]*.py")))
def test_a_benchmark_still_finds_what_it_imports(name):
    assert importlib.import_module(f"bench.{name}").__doc__
