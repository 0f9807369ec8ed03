"""
Each file here is a section, named as the file is. It has:

  a docstring, whose first line is shown by --help
  run(bench), which takes a harness.Bench
  ORDER, if it must run before those that have none
"""

import importlib
import pkgutil
from types import ModuleType


def discover() -> dict[str, ModuleType]:
    """By name, in the order in which they run."""
    found = {name: importlib.import_module(f"{__name__}.{name}") for _, name, _ in pkgutil.iter_modules(__path__)}
    return dict(sorted(found.items(), key=lambda item: getattr(item[1], "ORDER", 1000)))
