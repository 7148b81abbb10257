"""Tables that grow by adding a file to a folder."""

import importlib
import os
from types import ModuleType


def module_names(package: ModuleType) -> list[str]:
    files = os.listdir(package.__path__[0])
    return sorted(name[:-3] for name in files if name.endswith(".py") and name[0] not in "_.")


def import_all(package: ModuleType) -> list[ModuleType]:
    return [importlib.import_module(f"{package.__name__}.{name}") for name in module_names(package)]
