"""Tables that grow by adding a file to a folder."""

import importlib
import os
from types import ModuleType


def import_all(package: ModuleType) -> list[ModuleType]:
    files = os.listdir(package.__path__[0])
    names = sorted(name[:-3] for name in files if name.endswith(".py") and name[0] not in "_.")
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names]
