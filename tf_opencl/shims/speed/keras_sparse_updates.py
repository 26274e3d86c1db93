"""Adagrad, Adadelta and RMSprop wait for the device at each embedding table.

They divide a sparse gradient by the root of a dense slot, and Keras first asks whether that root
has a zero or a NaN anywhere, since the quotient would then not be sparse. Here the gradient's own
rows are divided at once. The root is of a sum of squares and a positive epsilon, so it is never
zero, and a NaN comes only from a gradient that has put one into the same place of the weight.
"""

import contextvars
import sys
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace

_DIGESTS = {
    "Adadelta": ("a7ab1eb6", "1e85b820"),
    "Adagrad": ("80da2a48", "a86200e5"),
    "RMSprop": ("c71f4108", "1a07e38a"),
}
for _name, _digests in _DIGESTS.items():
    known(f"keras.optimizers:{_name}.update_step", *_digests)
_BACKEND = "keras.src.backend.tensorflow"
known(f"{_BACKEND}.sparse:elementwise_division", "4aebbb48")
# The module moved in 3.16.
_MOVED = f"{_BACKEND}.ops.numpy"
numpy = private(_MOVED if _MOVED in sys.modules else f"{_BACKEND}.numpy", "divide")

_divisor_is_positive = contextvars.ContextVar("divisor_is_positive", default=False)


def install() -> None:
    stock = numpy.divide

    @replace(numpy, "divide")
    def divide(x1: Any, x2: Any) -> Any:
        if not (_divisor_is_positive.get() and isinstance(x1, tf.IndexedSlices)):
            return stock(x1, x2)
        quotient = stock(x1.values, tf.gather(x2, x1.indices))
        return tf.IndexedSlices(quotient, x1.indices, x1.dense_shape)

    for name in _DIGESTS:
        _watch(getattr(keras.optimizers, name))


def _watch(optimizer_class: Any) -> None:
    stock = optimizer_class.update_step

    @replace(optimizer_class, "update_step")
    def update_step(self: Any, *arguments: Any, **options: Any) -> Any:
        token = _divisor_is_positive.set(
            len(arguments) == 3 and type(self) is optimizer_class and _suits(self, *arguments[:2])
        )
        try:
            return stock(self, *arguments, **options)
        finally:
            _divisor_is_positive.reset(token)


def _suits(optimizer: Any, gradient: Any, variable: Any) -> bool:
    if not isinstance(gradient, tf.IndexedSlices) or variable.dtype not in ("float32", "float64"):
        return False
    start, rho = getattr(optimizer, "initial_accumulator_value", 0), getattr(optimizer, "rho", 1)
    return (
        all(isinstance(number, int | float) for number in (optimizer.epsilon, start, rho))
        and optimizer.epsilon >= np.finfo(np.float32).tiny
        and start >= 0
        and 0 < rho <= 1
        and not getattr(optimizer, "centered", False)
        and placement.in_opencl_scope()
    )
