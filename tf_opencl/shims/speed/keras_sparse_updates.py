"""Adagrad, Adadelta and RMSprop wait for the device at each embedding table.

They divide a sparse gradient by the root of a dense slot, and Keras first asks whether that root
has a zero or a NaN anywhere. If so, it lists the spoilt rows with the gradient's, so that the
quotient's shape depends on data. Here both cases are one computation of fixed shapes.
"""

import contextvars
import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace

# Each class's list of the slots that take in the quotient, and the digests of its update.
_RULES = {
    "Adadelta": ("_accumulated_delta_vars", "a7ab1eb6", "1e85b820"),
    "Adagrad": (None, "80da2a48", "a86200e5"),
    "RMSprop": ("_momentums", "c71f4108", "1a07e38a"),
}
for _name, (_slots, *_digests) in _RULES.items():
    private(f"keras.optimizers:{_name}", "_get_variable_index", *filter(None, [_slots]))
    known(f"keras.optimizers:{_name}.update_step", *_digests)
_BACKEND = "keras.src.backend.tensorflow"
known(f"{_BACKEND}.sparse:elementwise_division", "4aebbb48")
known(f"{_BACKEND}.sparse:indexed_slices_union_indices_and_values", "fa85283a", "f0784f33")
# The module moved in 3.16.
_MOVED = f"{_BACKEND}.ops.numpy"
numpy = private(_MOVED if _MOVED in sys.modules else f"{_BACKEND}.numpy", "divide")

# While an update is traced: what puts NaN wherever a mask says, in all that the quotient reaches.
_spoil: contextvars.ContextVar[Callable[[tf.Tensor], None] | None]
_spoil = contextvars.ContextVar("spoil", default=None)


def install() -> None:
    stock = numpy.divide

    @replace(numpy, "divide")
    def divide(x1: Any, x2: Any) -> Any:
        spoil = _spoil.get()
        if not (spoil and isinstance(x1, tf.IndexedSlices) and x2.op.type == "Sqrt"):
            return stock(x1, x2)
        # A test of the root itself would have it stored.
        square = x2.op.inputs[0]
        is_spoilt = tf.math.is_nan(square) | (square <= 0)
        spoil(is_spoilt)
        rows, values = _as_listed(x1, tf.reduce_any(is_spoilt, list(range(1, x2.shape.rank))))
        return tf.IndexedSlices(stock(values, tf.gather(x2, rows)), rows, x1.dense_shape)

    for name, (slots, *_) in _RULES.items():
        _watch(getattr(keras.optimizers, name), slots)


def _as_listed(slices: tf.IndexedSlices, is_spoilt: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The rows that get a part of the gradient, and those parts, with zeros to fill the list up.

    Once a row is spoilt, Keras lists the rows in order. If they are as many as the parts, it leaves
    those as they came. Otherwise it finds a row's part by the sum of its places among the ids.
    """
    ids, last_row = tf.cast(slices.indices, tf.int64), is_spoilt.shape[0] - 1
    count = tf.size(ids, tf.int64)
    places = tf.range(1, count + 1)
    sums = tf.math.unsorted_segment_sum(places, ids, last_row + 1)
    is_listed = is_spoilt | (sums > 0)
    are_as_many = tf.math.count_nonzero(is_listed) == count
    ranks = tf.cumsum(tf.cast(tf.where(are_as_many, is_listed, sums > 0), tf.int64))
    found = tf.searchsorted(ranks, places, out_type=tf.int64)

    is_sound = ~tf.reduce_any(is_spoilt)
    rows = tf.where(is_sound, ids, tf.minimum(found, last_row))
    is_filler = ~is_sound & (found > last_row)
    sources = tf.where(is_sound | are_as_many | is_filler, places, tf.gather(sums, rows))
    is_filler = tf.reshape(is_filler, [-1] + [1] * (slices.values.shape.rank - 1))
    zero = tf.zeros((), slices.dtype)
    return rows, tf.where(is_filler, zero, tf.gather(slices.values, sources - 1))


def _watch(optimizer_class: Any, slots: str | None) -> None:
    stock = optimizer_class.update_step

    def spoil(optimizer: Any, weight: Any, where: tf.Tensor) -> None:
        reached = [weight]
        if slots and getattr(optimizer, slots):
            reached.append(getattr(optimizer, slots)[optimizer._get_variable_index(weight)])
        for variable in reached:
            nan = tf.constant(math.nan, weight.dtype)
            optimizer.assign(variable, tf.where(where, nan, variable))

    @replace(optimizer_class, "update_step")
    def update_step(self: Any, *arguments: Any, **options: Any) -> Any:
        suits = len(arguments) == 3 and type(self) is optimizer_class and _suits(self, *arguments)
        token = _spoil.set(functools.partial(spoil, self, arguments[1]) if suits else None)
        try:
            return stock(self, *arguments, **options)
        finally:
            _spoil.reset(token)


def _suits(optimizer: Any, gradient: Any, weight: Any, _rate: Any) -> bool:
    """Where a root can be zero, a gradient's own row may get infinity, and not NaN."""
    return bool(
        isinstance(gradient, tf.IndexedSlices)
        and gradient.values.shape.rank is not None
        and weight.dtype in ("float32", "float64")
        and isinstance(optimizer.epsilon, int | float)
        and optimizer.epsilon >= np.finfo(np.float32).tiny
        and not getattr(optimizer, "centered", False)
        and tf.inside_function()
        and placement.in_opencl_scope()
    )
