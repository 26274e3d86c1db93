"""Gets a device ready for a model's first step while Python is busy tracing it."""

import contextlib
import math
import threading
from typing import Any

import tensorflow as tf

from tf_opencl import _native, placement

# A smaller model needs few programs, and perhaps no matrix units.
_LEAST_WEIGHTS = 100_000


def start(model: Any, step_name: str) -> None:
    """Starts the build helpers and the probes, for whose end the step's plan will wait."""
    index = _device_index()
    shapes = [tuple(weight.shape) for weight in model.weights]
    if index is None or sum(map(math.prod, shapes)) < _LEAST_WEIGHTS:
        return
    dtype = model.compute_dtype
    may_use_units = dtype != "float32" or tf.config.experimental.tensor_float_32_execution_enabled()
    # A wrong guess at whether the cache has this step's programs costs only time.
    work = repr((step_name, dtype, shapes, type(getattr(model, "optimizer", None))))

    def prepare() -> None:
        # The step meets the same failure, and reports it.
        with contextlib.suppress(Exception):
            _native.expect_builds(index, work)
            if may_use_units:
                _native.probe_matrix_units(index, dtype)

    threading.Thread(target=prepare, name="tf_opencl warm-up", daemon=False).start()


def _device_index() -> int | None:
    """None if the scope names a device that doesn't exist, which is for TensorFlow to report."""
    try:
        return placement.current_native_index()
    except IndexError:
        return None
