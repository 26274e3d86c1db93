"""One module for each family of ops, each with a list named ROWS."""

import importlib
import pkgutil


def load():
    """Maps each family's name to its rows."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name: importlib.import_module(f"{__name__}.{name}").ROWS for name in names}
