"""Tracing a step takes most of the time before `fit` starts.

Meanwhile the device is warmed up, the graph is built thriftily, and Python's collector is paused:
it would walk the growing graph over and over, and free next to nothing.
"""

import contextlib
import contextvars
import functools
import gc
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tf_opencl import placement, warm_up
from tf_opencl.compatibility import known, private, replace
from tf_opencl.shims.speed import graph_building

Model = private("keras:Model", "_make_function")
known("keras:Model._make_function", "87e65fb2", "c64323fb")

_is_tracing = contextvars.ContextVar("is_tracing", default=False)


def install() -> None:
    stock = Model._make_function

    @replace(Model, "_make_function")
    def make_function(self: Any, step_function: Any) -> Any:
        return stock(self, step_function if self.run_eagerly else hastened(self, step_function))


def is_tracing() -> bool:
    """Whether Keras's step is being traced for one OpenCL device."""
    return _is_tracing.get()


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def hastened(model: Any, step_function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    name = getattr(step_function, "__name__", "")

    @functools.wraps(step_function)
    def step(data: Any) -> Any:
        if (
            tf.executing_eagerly()
            or tf.distribute.has_strategy()
            or not placement.in_opencl_scope()
        ):
            return step_function(data)
        token = _is_tracing.set(True)
        try:
            warm_up.start(model, name)
            with _collector_paused(), graph_building.thrifty():
                return step_function(data)
        finally:
            _is_tracing.reset(token)

    return step
