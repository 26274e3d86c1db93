"""Calls `tf_opencl.as_gpu()` once the program has imported TensorFlow, and no sooner, so that the
variables that it sets first still count. `gpu_mode.pass_on` puts this folder on PYTHONPATH.
"""

import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import warnings
from types import ModuleType

_LIBRARIES = {"tensorflow", "keras", "tf_keras"}
_imported: set[str] = set()


def _after_import(module: ModuleType) -> None:
    _imported.add(module.__name__)
    # These import each other, and one that is half imported can't be patched.
    if "tensorflow" not in _imported or _LIBRARIES & sys.modules.keys() - _imported:
        return
    if "tf_opencl" not in sys.modules and not importlib.util.find_spec("tf_opencl"):
        warnings.warn(f"{sys.executable} has no tf_opencl, and so no GPU.", stacklevel=1)
        return
    # Without a device, the import has warned.
    with contextlib.suppress(importlib.import_module("tf_opencl.errors").UnavailableError):
        importlib.import_module("tf_opencl.gpu_mode").as_gpu()


def _watch_imports() -> None:
    if importlib.util.find_spec("wrapt"):  # A Python without it has no TensorFlow either.
        for library in _LIBRARIES:
            importlib.import_module("wrapt").register_post_import_hook(_after_import, library)


def _run_the_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    others = [folder for folder in sys.path if os.path.abspath(folder) != here]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


if __name__ == "sitecustomize":
    _watch_imports()
    _run_the_hidden_sitecustomize()
