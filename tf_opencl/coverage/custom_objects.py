"""The classes and functions of the user's own that a `.keras` file names."""

import contextlib
import importlib
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tf_opencl.errors import InputError

_UNKNOWN = re.compile(
    r"Could not (?:locate|deserialize) (?:class|function) '([^']+)'"
    r"|Unknown \w+(?: function)?: '([^']+)'"
)


def defined_in(modules: Iterable[str]) -> dict[str, Any]:
    """Imports each module, given by name or as a file, and returns what it defines."""
    found: dict[str, Any] = {}
    for name in modules:
        module = _import(name)
        for key, value in vars(module).items():
            is_definition = inspect.isclass(value) or inspect.isfunction(value)
            if is_definition and value.__module__.partition(".")[0] not in ("keras", "tensorflow"):
                found[key] = value
    return found


def unknown_in(error: BaseException) -> str | None:
    """The name that Keras's `error` says it doesn't know."""
    match = _UNKNOWN.search(str(error))
    return match and (match[1] or match[2])


def _import(name: str) -> Any:
    is_file = name.endswith(".py") or "/" in name
    path = Path(name).expanduser()
    if is_file and not path.exists():
        raise InputError(f"{path} does not exist")
    try:
        with _first_on_path(path.parent if is_file else Path()):
            return importlib.import_module(path.stem if is_file else name)
    except (Exception, SystemExit) as error:  # The user's code can raise anything.
        raise InputError(f"{name} can't be imported: {type(error).__name__}: {error}") from error


@contextlib.contextmanager
def _first_on_path(folder: Path) -> Iterator[None]:
    sys.path.insert(0, entry := str(folder.resolve()))
    try:
        yield
    finally:
        sys.path.remove(entry)
