"""Keras turns the logs into floats after every step, and so waits for the device each time.

The host's time and the device's then add up. Here the logs are fetched when a callback first looks
at them, and for the progress bar only when it is about to draw.
"""

import time
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import private, replace
from tf_opencl.placement import DEVICE_TYPE

CallbackList = private(
    "keras.src.callbacks.callback_list:CallbackList",
    *("_on_train_batch_end", "_on_test_batch_end", "_on_predict_batch_end"),
)
ProgbarLogger = private(
    "keras.src.callbacks.progbar_logger:ProgbarLogger",
    *("_update_progbar", "progbar", "seen", "verbose"),
)
private("keras.src.utils.progbar:Progbar", "_last_update", "interval")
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
    for hook in ("on_train_batch_end", "on_test_batch_end", "on_predict_batch_end"):
        _defer_logs(hook)
    _skip_unseen_updates()


def _defer_logs(hook: str) -> None:
    stock = getattr(CallbackList, f"_{hook}")

    @replace(CallbackList, f"_{hook}")
    def on_batch_end(self: Any, batch: int, logs: Any = None) -> None:
        if not _can_wait(logs):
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


def _skip_unseen_updates() -> None:
    stock = ProgbarLogger._update_progbar

    @replace(ProgbarLogger, "_update_progbar")
    def update_progbar(self: Any, batch: int, logs: Any = None) -> None:
        if isinstance(logs, LazyLogs) and not logs.fetched and not _would_draw(self):
            self.seen = batch + 1
        else:
            stock(self, batch, logs)


def _would_draw(logger: Any) -> bool:
    bar = logger.progbar
    return bar is None or (logger.verbose == 1 and time.time() - bar._last_update >= bar.interval)
