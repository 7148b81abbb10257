"""Third-party test data, which lives beside the checkout. CI requires it."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("MAGENT_TEST_DATA") or ROOT.parent / "shared/data")


def data_path(name):
    if not (DATA / name).exists():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{name} is not in {DATA}; set MAGENT_TEST_DATA")
    return DATA / name
