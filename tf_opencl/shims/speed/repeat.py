"""`tf.repeat` tiles its input by the largest count, and masks that by way of int32 tensors.

Run eagerly, those and the mask travel to the host and back. Here it is one op.
"""

from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import known, private, replace
from tf_opencl.shims.eager_calls import are_plain, try_op

array_ops = private("tensorflow.python.ops.array_ops", "repeat_with_axis")
known("tensorflow.python.ops.array_ops:repeat_with_axis", "78b227f7")

# Fewer may be part of a shape, which stays on the host.
_FEWEST_COUNTS = 256


def install() -> None:
    stock = array_ops.repeat_with_axis

    @replace(array_ops, "repeat_with_axis")
    def repeat_with_axis(data: Any, repeats: Any, axis: Any, name: Any = None) -> Any:
        if (
            are_plain(data, repeats)
            and type(axis) is int
            and repeats.dtype in (tf.int32, tf.int64)
            and repeats.shape.num_elements() >= _FEWEST_COUNTS
        ):
            result = try_op("OpenclRepeat", [data, repeats], Tcounts=repeats.dtype, axis=axis)
            if result is not None:
                return result
        return stock(data, repeats, axis, name)
