"""`tf.boolean_mask` is made of up to ten ops, and lists the mask's positions as int64.

Run eagerly, those take the host several times longer than the device needs for millions of
elements. Here it is one op.
"""

import functools
from typing import Any

import tensorflow as tf

from tf_opencl import kernel_registry, placement
from tf_opencl.compatibility import known, private, replace

array_ops = private("tensorflow.python.ops.array_ops", "boolean_mask")
known("tensorflow.python.ops.array_ops:boolean_mask.__wrapped__", "d14a4c4e", "b4779cf1")
could_record = private("tensorflow.python.eager.record:could_possibly_record")
execute = private("tensorflow.python.eager.execute:quick_execute")

_OP = "OpenclBooleanMask"


@functools.cache
def _has_kernel(dtype: tf.DType) -> bool:
    return kernel_registry.why_no_kernel(_OP, {"T": (dtype.name,)}) is None


def install() -> None:
    stock = array_ops.boolean_mask

    @replace(array_ops, "boolean_mask")
    def boolean_mask(tensor: Any, mask: Any, name: Any = "boolean_mask", axis: Any = None) -> Any:
        if (
            (axis is None or (type(axis) is int and axis == 0))
            and type(tensor) is type(mask) is tf.__internal__.EagerTensor
            and mask.dtype is tf.bool
            and () != tuple(mask.shape) == tuple(tensor.shape)[: mask.ndim]
            and tf.executing_eagerly()
            and not could_record()  # The op has no gradient.
            and placement.in_opencl_scope()
            and _has_kernel(tensor.dtype)
        ):
            attributes = "T", tensor.dtype.as_datatype_enum
            return execute(_OP, 1, [tensor, mask], attributes, placement.context())[0]
        return stock(tensor, mask, name, axis)
