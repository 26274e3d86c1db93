"""Keras turns the logs into floats after every step, and so waits for the device each time.

The host's time and the device's then add up. Here the logs are fetched when a callback first looks
at them. A subclass of `dict` is a leaf to `keras.tree` and unknown to some serialisers, so a hook
of the user's that may hand its logs on gets Keras's own.
"""

import dis
import functools
from collections.abc import Callable
from types import CodeType
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import known, package_of, private, replace
from tf_opencl.placement import DEVICE_TYPE

_DIGESTS = {
    "on_train_batch_end": "ba308583",
    "on_test_batch_end": "04e9ef61",
    "on_predict_batch_end": "3261565c",
}
for _hook, _digest in _DIGESTS.items():
    known(f"keras.callbacks:CallbackList._{_hook}", _digest)
CallbackList = private("keras.callbacks:CallbackList")
pythonify_logs = private("keras.src.utils.python_utils:pythonify_logs")


class LazyLogs(dict[str, Any]):
    """Holds tensors until its first use, and from then on what Keras would have made of them."""

    fetched = False

    def fetch(self) -> None:
        if not self.fetched:
            values = pythonify_logs(dict(dict.items(self)))
            dict.clear(self)
            dict.update(self, values)
            self.fetched = True

    def __bool__(self) -> bool:
        return dict.__len__(self) > 0

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


def _after_fetching(method: Callable[..., Any]) -> Callable[..., Any]:
    def fetch_and_call(*arguments: Any, **options: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, LazyLogs):
                argument.fetch()
        return method(*arguments, **options)

    return fetch_and_call


for _name in (
    *("__contains__", "__delitem__", "__eq__", "__getitem__", "__ior__", "__iter__", "__len__"),
    *("__ne__", "__or__", "__repr__", "__reversed__", "__ror__", "__setitem__", "clear", "copy"),
    *("get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"),
):
    setattr(LazyLogs, _name, _after_fetching(getattr(dict, _name)))


def install() -> None:
    for hook in _DIGESTS:
        _defer_logs(hook)


def _defer_logs(hook: str) -> None:
    stock = getattr(CallbackList, f"_{hook}")
    hooks = (hook, "on_batch_end") if hook == "on_train_batch_end" else (hook,)

    @replace(CallbackList, f"_{hook}")
    def on_batch_end(self: Any, batch: int, logs: Any = None) -> None:
        readers = (getattr(callback, name, None) for callback in self.callbacks for name in hooks)
        if not (_can_wait(logs) and all(map(_cannot_tell, readers))):
            stock(self, batch, logs)
            return
        lazy = LazyLogs(logs)
        for callback in self.callbacks:
            getattr(callback, hook)(batch, logs=lazy)


def _can_wait(logs: Any) -> bool:
    """Only tensors are sure to have the same values later."""
    if not isinstance(logs, dict):
        return False
    values = logs.values()
    return all(isinstance(value, tf.Tensor) for value in values) and any(
        DEVICE_TYPE in value.device for value in values
    )


def _cannot_tell(hook: Any) -> bool:
    package = package_of(hook)
    return package == "keras" or (bool(package) and _only_looks_into_logs(hook.__code__))


@functools.lru_cache(maxsize=256)
def _only_looks_into_logs(code: CodeType) -> bool:
    """Whether each use of the parameter `logs` is `logs.method` or `logs["key"]`."""
    if "logs" not in code.co_varnames[: code.co_argcount] or "logs" in code.co_cellvars:
        return False
    steps = list(dis.get_instructions(code))
    for at, step in enumerate(steps):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if "LOAD_FAST" not in step.opname or "logs" not in names:
            continue
        use, *rest = steps[at + 1 : at + 3]
        is_subscript = use.opname == "LOAD_CONST" and (
            rest[0].opname == "BINARY_SUBSCR" or rest[0].argrepr == "[]"
        )
        if "logs" in names[:-1] or not (is_subscript or use.opname in ("LOAD_ATTR", "LOAD_METHOD")):
            return False
    return True
