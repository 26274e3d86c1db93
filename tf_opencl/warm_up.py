"""Gets a device ready for a model's first step while Python is busy tracing it."""

import contextlib
import math
import threading
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tf_opencl import _native, placement

# A smaller model needs few programs, and perhaps no matrix units.
_LEAST_WEIGHTS = 100_000


@contextlib.contextmanager
def meanwhile(model: Any, step_name: str) -> Iterator[None]:
    """Starts the build helpers, and probes the matrix units until the block ends."""
    index = _device_index()
    shapes = [tuple(weight.shape) for weight in model.weights]
    if index is None or sum(map(math.prod, shapes)) < _LEAST_WEIGHTS:
        yield
        return
    dtype = model.compute_dtype
    may_use_units = dtype != "float32" or tf.config.experimental.tensor_float_32_execution_enabled()
    # A wrong guess at whether the cache has this step's programs costs only time.
    work = repr((step_name, dtype, shapes, type(getattr(model, "optimizer", None))))
    ended = threading.Event()

    def prepare() -> None:
        # The step meets the same failure, and reports it.
        with contextlib.suppress(Exception):
            _native.expect_builds(index, work)
            if may_use_units and not ended.is_set():
                _native.probe_matrix_units(index, dtype)

    thread = threading.Thread(target=prepare, name="tf_opencl warm-up")
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _device_index() -> int | None:
    """None if the scope names a device that doesn't exist, which is for TensorFlow to report."""
    try:
        return placement.current_native_index()
    except IndexError:
        return None
