"""Which TensorFlow and Keras this package works with, and its one door to their private names."""

import dis
import functools
import hashlib
import inspect
import pkgutil
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

from tf_opencl.errors import UnavailableError

TENSORFLOW = "2.22"
NIGHTLY = "2.23.0-dev"
KERAS = "3.16"  # Every shim knows this one.
_REMEDY = (
    f"tf_opencl supports TensorFlow {TENSORFLOW}. Install it with "
    f"`pip install 'tensorflow=={TENSORFLOW}.*'` (or `tensorflow-cpu`, if you have that one)."
)

Function = TypeVar("Function", bound=Callable[..., Any])


class MismatchError(UnavailableError):
    """The installed TensorFlow or Keras is not as this package knows it."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. {_REMEDY}")
        self.cause = cause


def import_tensorflow() -> ModuleType:
    """Imports TensorFlow. The plug-in would abort the process in a release of another layout."""
    try:
        import tensorflow as tf
    except ImportError as error:
        raise UnavailableError(f"TensorFlow can't be imported ({error}). {_REMEDY}") from error
    if not tf.__version__.startswith((f"{TENSORFLOW}.", NIGHTLY)):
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


def known(path: str, *digests: str) -> Any:
    """Returns the function at "module:name", having checked that its source has one of `digests`.

    To admit another release, compare the two sources, and add the digest that the error gives.
    """
    found = private(path)
    # Only this package's wrappers are looked through: someone else's may do anything.
    function = inspect.unwrap(found, stop=lambda f: package_of(f) != __package__)
    try:
        source = inspect.getsource(function.__code__)
    except (AttributeError, OSError) as error:
        raise MismatchError(f"The source of {path} can't be read") from error
    digest = hashlib.sha256(" ".join(source.split()).encode()).hexdigest()[:8]
    if digest not in digests:
        raise MismatchError(f"{path} has code that this release doesn't know ({digest})")
    return found


def package_of(function: Any) -> str:
    """Where a function or method was written, whatever it wraps. Empty for other objects."""
    return str(getattr(function, "__globals__", {}).get("__name__", "")).partition(".")[0]


def missing(name: str) -> MismatchError:
    return MismatchError(f"The installed TensorFlow or Keras has no {name}")


def replace(owner: Any, name: str) -> Callable[[Function], Function]:
    """A decorator that puts a function in the place of `owner.name`."""

    def put(function: Function) -> Function:
        setattr(owner, name, functools.wraps(getattr(owner, name))(function))
        return function

    return put


def _sets_field(owner: Any, name: str) -> bool:
    classes = owner.__mro__ if inspect.isclass(owner) else ()
    methods = filter(inspect.isfunction, (m for base in classes for m in vars(base).values()))
    return any(
        instruction.opname == "STORE_ATTR" and instruction.argval == name
        for method in methods
        if name in method.__code__.co_names
        for instruction in dis.get_instructions(method)
    )
