"""Adagrad, Adadelta and RMSprop wait for the device at each embedding table.

They divide a sparse gradient by the root of a dense slot, and Keras first asks whether that root
has a zero or a NaN anywhere, since other rows would then change too. Here the step asks once, for
all tables, whether a slot or a gradient could lead to one. If so, Keras's own code runs. If not,
each gradient's rows are divided at once, and no root of a whole table is stored.
"""

import contextvars
import sys
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace


def _optimizer(name: str, slots: str, *digests: str) -> tuple[Any, tuple[Any, str]]:
    path = f"keras.optimizers:{name}"
    found = private(path, slots, "_backend_update_step", "_get_variable_index")
    return found, (known(f"{path}.update_step", *digests), slots)


# Each class's update, and its list of the slots that go under the root.
_RULES = dict(
    [
        _optimizer("Adadelta", "_accumulated_grads", "a7ab1eb6", "1e85b820"),
        _optimizer("Adagrad", "_accumulators", "80da2a48", "a86200e5"),
        _optimizer("RMSprop", "_velocities", "c71f4108", "1a07e38a"),
    ]
)
_BACKEND = "keras.src.backend.tensorflow"
known(f"{_BACKEND}.sparse:elementwise_division", "4aebbb48")
known(f"{_BACKEND}.optimizer:TFOptimizer._backend_update_step", "d9c2677a")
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

    for optimizer_class in _RULES:
        _ask_once(optimizer_class)


def _ask_once(optimizer_class: Any) -> None:
    @replace(optimizer_class, "_backend_update_step")
    def update_step(self: Any, grads: Any, trainable_variables: Any, learning_rate: Any) -> None:
        def update(pairs: list[Any], is_positive: bool = False) -> None:
            token = _divisor_is_positive.set(is_positive)
            try:
                stock = super(optimizer_class, self)._backend_update_step
                stock([g for g, _ in pairs], [w for _, w in pairs], learning_rate)
            finally:
                _divisor_is_positive.reset(token)

        pairs = list(zip(grads, trainable_variables, strict=True))
        tables = [pair for pair in pairs if _is_table(*pair)]
        if not (tables and _suits(self) and len({id(w) for _, w in pairs}) == len(pairs)):
            update(pairs)
            return
        if others := [pair for pair in pairs if not _is_table(*pair)]:
            update(others)
        is_sound = tf.reduce_all([_is_sound(self, *pair) for pair in tables])
        # Read in a branch, the rate would cut its cluster apart.
        if isinstance(learning_rate, keras.Variable):
            learning_rate = tf.convert_to_tensor(learning_rate)
        # int32 would enter a branch by way of the host.
        wide = [(_with_indices(g, tf.int64), w, g.indices.dtype) for g, w in tables]
        tf.cond(
            is_sound,
            lambda: update([(g, w) for g, w, _ in wide], is_positive=True),
            lambda: update([(_with_indices(g, dtype), w) for g, w, dtype in wide]),
        )


def _with_indices(slices: tf.IndexedSlices, dtype: tf.DType) -> tf.IndexedSlices:
    return tf.IndexedSlices(slices.values, tf.cast(slices.indices, dtype), slices.dense_shape)


def _is_table(gradient: Any, weight: Any) -> bool:
    return isinstance(gradient, tf.IndexedSlices) and weight.dtype in ("float32", "float64")


def _suits(optimizer: Any) -> bool:
    update, _ = _RULES.get(type(optimizer), (None, None))
    rho = getattr(optimizer, "rho", 0.5)
    return bool(
        type(optimizer).update_step is update
        and not {"update_step", "assign", "assign_add"} & vars(optimizer).keys()
        and all(isinstance(number, int | float) for number in (optimizer.epsilon, rho))
        and optimizer.epsilon >= np.finfo(np.float32).tiny
        and np.finfo(np.float32).tiny <= rho < 1
        and not getattr(optimizer, "centered", False)
        # Replicas can't meet inside a condition.
        and not tf.distribute.has_strategy()
        and placement.in_opencl_scope()
    )


def _is_sound(optimizer: Any, gradient: tf.IndexedSlices, weight: Any) -> tf.Tensor:
    """Whether the slot will be free of NaN and negative numbers after this step's squares."""
    slot = getattr(optimizer, _RULES[type(optimizer)][1])[optimizer._get_variable_index(weight)]
    return tf.reduce_all(slot.value >= 0) & ~tf.reduce_any(tf.math.is_nan(gradient.values))
