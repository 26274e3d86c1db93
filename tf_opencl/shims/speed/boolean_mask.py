"""`tf.boolean_mask` is made of up to ten ops, and lists the mask's positions as int64.

Run eagerly, those take the host several times longer than the device needs for millions of
elements. Here it is one op.
"""

from typing import Any

import tensorflow as tf

from tf_opencl.compatibility import known, private, replace
from tf_opencl.shims.eager_calls import are_plain, try_op

array_ops = private("tensorflow.python.ops.array_ops", "boolean_mask")
known("tensorflow.python.ops.array_ops:boolean_mask.__wrapped__", "d14a4c4e", "b4779cf1")


def install() -> None:
    stock = array_ops.boolean_mask

    @replace(array_ops, "boolean_mask")
    def boolean_mask(tensor: Any, mask: Any, name: Any = "boolean_mask", axis: Any = None) -> Any:
        leads = axis is None or (type(axis) is int and axis == 0)
        suits = leads and are_plain(tensor, mask) and mask.dtype is tf.bool and mask.ndim > 0
        result = try_op("OpenclBooleanMask", [tensor, mask]) if suits else None
        return stock(tensor, mask, name, axis) if result is None else result
