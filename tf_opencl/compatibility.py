"""Which TensorFlow and Keras this package works with, and its one door to their private names."""

import dis
import functools
import inspect
import pkgutil
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from tf_opencl.errors import UnavailableError

TENSORFLOW = "2.22"
KERAS = "3.16"
_REMEDY = (
    f"tf_opencl supports TensorFlow {TENSORFLOW} with Keras {KERAS}. Install them with "
    f"`pip install 'tensorflow-cpu=={TENSORFLOW}.*' 'keras=={KERAS}.*'` "
    "(or with `tensorflow`, if that is the one you have)."
)

Function = TypeVar("Function", bound=Callable[..., Any])


def import_tensorflow() -> ModuleType:
    """Imports TensorFlow. The plug-in would abort the process in a release of another layout."""
    try:
        import tensorflow as tf
    except ImportError as error:
        raise UnavailableError(f"TensorFlow can't be imported ({error}). {_REMEDY}") from error
    if not tf.__version__.startswith(f"{TENSORFLOW}."):
        raise UnavailableError(f"TensorFlow {tf.__version__} is installed, but {_REMEDY}")
    module: ModuleType = tf
    return module


def private(path: str, *members: str) -> Any:
    """Returns the object at "module:name", having checked that it has `members`.

    A member of a class may also be a field that the class's own methods set.
    """
    try:
        found = pkgutil.resolve_name(path)
    except (ImportError, AttributeError) as error:
        raise missing(path) from error
    for member in members:
        if not hasattr(found, member) and not _sets_field(found, member):
            raise missing(f"{path}.{member}")
    return found


def missing(name: str) -> UnavailableError:
    return UnavailableError(f"The installed TensorFlow or Keras has no {name}. {_REMEDY}")


def replace(owner: Any, name: str) -> Callable[[Function], Function]:
    """A decorator that puts a function in the place of `owner.name`."""

    def put(function: Function) -> Function:
        setattr(owner, name, functools.wraps(getattr(owner, name))(function))
        return function

    return put


def _sets_field(owner: Any, name: str) -> bool:
    methods = filter(inspect.isfunction, vars(owner).values()) if inspect.isclass(owner) else ()
    return any(
        instruction.opname == "STORE_ATTR" and instruction.argval == name
        for method in methods
        if name in method.__code__.co_names
        for instruction in dis.get_instructions(method)
    )
