"""`tf.random.normal` multiplies by 1 and adds 0 unless it is told otherwise.

Run eagerly, those are two more passes through memory, which take longer than drawing the numbers.
They could only change -0, and a float32 or float64 draw never gives that.
"""

from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace

known("tensorflow.python.ops.random_ops:random_normal.__wrapped__", "fe2572cf")
get_seed = private("tensorflow.python.framework.random_seed:get_seed")
shape_tensor = private("tensorflow.python.ops.shape_util:shape_tensor")


def install() -> None:
    stock = tf.random.normal

    @replace(tf.random, "normal")
    def normal(
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = tf.float32,
        seed: Any = None,
        name: Any = None,
    ) -> Any:
        if not (
            tf.executing_eagerly()
            and _is_standard(mean, stddev, dtype)
            and _is_plain(shape)
            and placement.in_opencl_scope()
        ):
            return stock(shape, mean, stddev, dtype, seed, name)
        sizes, (first, second) = shape_tensor(shape), get_seed(seed)
        return tf.raw_ops.RandomStandardNormal(shape=sizes, dtype=dtype, seed=first, seed2=second)


def _is_standard(mean: Any, stddev: Any, dtype: Any) -> bool:
    are_numbers = {type(mean), type(stddev)} <= {int, float}
    is_wide = isinstance(dtype, tf.DType | str) and dtype in (tf.float32, tf.float64)
    return are_numbers and is_wide and (mean, stddev) == (0, 1)


def _is_plain(shape: Any) -> bool:
    """Anything else, such as a symbolic tensor of Keras's, may have a handler of its own."""
    if isinstance(shape, list | tuple):
        return all(type(size) is int for size in shape)
    return isinstance(shape, tf.TensorShape | tf.__internal__.EagerTensor)
