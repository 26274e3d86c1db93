"""TensorFlow's `MirroredStrategy()` overlooks plug-in devices, and silently trains on the CPU."""

import functools
import warnings
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import replace


def install() -> None:
    strategy_class = tf.distribute.MirroredStrategy
    stock = strategy_class.__init__

    @replace(strategy_class, "__init__")
    def initialize(self: Any, devices: Any = None, cross_device_ops: Any = None) -> None:
        stock(self, devices, cross_device_ops)
        if not devices and placement.visible_indices() and not placement.has_other_accelerators():
            _warn_once()


@functools.cache
def _warn_once() -> None:
    warnings.warn(
        "tf.distribute.MirroredStrategy() is using the CPU. For the OpenCL devices, use "
        "tf_opencl.distribute.MirroredStrategy(), or start the script with `tf-opencl run`.",
        RuntimeWarning,
        stacklevel=3,
    )
