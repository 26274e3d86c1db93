"""Grappler stores whatever it can compute from a `Fill`, however large that is.

Keras builds its causal mask from `ones_like(scores)`. For 96 heads of length 2048 that became a
constant of 400 MB, which took a minute to optimise and which attention then had to read. Grappler
leaves a large `BroadcastTo` alone, so the mask is computed where it is used.
"""

from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace

# Grappler folds a broadcast of up to 100 KiB.
_LEAST_ELEMENTS = 1 << 17

array_ops = private("tensorflow.python.ops.gen_array_ops", "fill")
tensor_util = private("tensorflow.python.framework.tensor_util", "_ConstantValue")
_STANDS_FOR = "tf_opencl_fill"


def install() -> None:
    stock, stock_value = array_ops.fill, tensor_util._ConstantValue

    @replace(tensor_util, "_ConstantValue")
    def constant_value(tensor: Any, partial: bool) -> Any:
        """`tf.get_static_value` knows a fill, but not a broadcast."""
        return stock_value(getattr(tensor, _STANDS_FOR, tensor), partial)

    @replace(array_ops, "fill")
    def fill(dims: Any, value: Any, name: str | None = None) -> tf.Tensor:
        filled = stock(dims, value, name)
        if (
            not tf.is_symbolic_tensor(filled)
            or (filled.shape.num_elements() or 0) < _LEAST_ELEMENTS
            or not tf.compat.v1.executing_eagerly_outside_functions()  # A Session feeds by name.
        ):
            return filled
        # Zeros stay, as Grappler knows to drop them from sums.
        scalar = filled.op.inputs[1]
        is_number = scalar.dtype.is_bool or scalar.dtype.is_integer or scalar.dtype.is_floating
        if is_number and tf.get_static_value(scalar) and placement.in_opencl_scope():
            broadcast = tf.broadcast_to(scalar, filled.shape)
            setattr(broadcast, _STANDS_FOR, filled)
            return broadcast
        return filled
