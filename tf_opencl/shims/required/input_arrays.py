"""`tf.data` turns an array into a tensor on the default device, and then copies it back.

`fit(x, y)` and `from_tensor_slices` would send the whole training set there and back, and fail for
one that is larger than the device's largest buffer.
"""

from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace

structure = private("tensorflow.python.data.util:structure", "normalize_element")


def install() -> None:
    stock = structure.normalize_element

    @replace(structure, "normalize_element")
    def normalize_element(*arguments: Any, **options: Any) -> Any:
        if not (tf.executing_eagerly() and placement.in_opencl_scope()):
            return stock(*arguments, **options)
        with tf.device("/CPU:0"):
            return stock(*arguments, **options)
