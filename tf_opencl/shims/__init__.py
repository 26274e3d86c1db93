"""Workarounds for TensorFlow and Keras, one module each.

A module's docstring says what breaks without it. Importing it checks the private names that it
touches and changes nothing; its `install()` does the patching. One whose name starts with `keras_`
or `tf_keras_` waits until that library is imported.

A shim that meets code it doesn't know steps aside, and stock code runs. Only a required shim for
TensorFlow itself takes the device with it.
"""

import importlib
import pkgutil
from types import ModuleType

from tf_opencl.compatibility import MismatchError, private

_stepped_aside: dict[str, str] = {}


def check(folder: str) -> None:
    """Raises UnavailableError if TensorFlow lacks a name that a shim in `folder` needs."""
    for name in _modules_in(folder):
        if _library_of(name) == "tensorflow":
            importlib.import_module(name)


def install(folder: str) -> None:
    for name in _modules_in(folder):
        install_module(name)


def install_module(name: str) -> None:
    import wrapt

    wrapt.register_post_import_hook(lambda library: _try(name, library), _library_of(name))


def stepped_aside() -> dict[str, str]:
    """The shims that are not in force, each with the reason."""
    return dict(_stepped_aside)


def _modules_in(folder: str) -> list[str]:
    package = importlib.import_module(f"{__name__}.{folder}")
    return [found.name for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]


def _library_of(name: str) -> str:
    libraries = (library for library in ("keras", "tf_keras") if f".{library}_" in name)
    return next(libraries, "tensorflow")


def _try(name: str, library: ModuleType) -> None:
    try:
        if library.__name__ == "keras":
            _require_keras_on_tensorflow()
        shim = importlib.import_module(name)
    except MismatchError as error:
        _stepped_aside[".".join(name.split(".")[-2:])] = error.cause
    else:
        shim.install()


def _require_keras_on_tensorflow() -> None:
    if (backend := private("keras.src.backend.config:backend")()) != "tensorflow":
        raise MismatchError(f"Keras's backend is {backend}")
