"""`tf.boolean_mask` reshapes its arguments even where that changes nothing.

Run eagerly with a mask of one axis, that and its checks take the host longer than the device needs
for millions of elements.
"""

from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace

array_ops = private("tensorflow.python.ops.array_ops", "boolean_mask")
known("tensorflow.python.ops.array_ops:boolean_mask.__wrapped__", "d14a4c4e", "b4779cf1")
could_record = private("tensorflow.python.eager.record:could_possibly_record")


def install() -> None:
    stock = array_ops.boolean_mask

    @replace(array_ops, "boolean_mask")
    def boolean_mask(tensor: Any, mask: Any, name: Any = "boolean_mask", axis: Any = None) -> Any:
        if (
            axis is None
            and type(tensor) is type(mask) is tf.__internal__.EagerTensor
            and len(mask.shape) == 1
            and tuple(tensor.shape)[:1] == tuple(mask.shape)
            and tf.executing_eagerly()
            and not could_record()  # The reshape is what makes a gradient dense.
            and placement.in_opencl_scope()
        ):
            return tf.gather(tensor, tf.squeeze(tf.where(mask), [1]), axis=0)
        return stock(tensor, mask, name, axis)
