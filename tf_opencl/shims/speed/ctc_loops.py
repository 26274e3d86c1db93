"""The CTC loss of dense labels, which is Keras's, loops in a form that no graph optimizer sees.

Each frame then takes some 50 launches and two waits for the device. Here the same steps are an
ordinary `tf.while_loop`, which clusters take in.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace

ctc_ops = private("tensorflow.python.ops.ctc_ops", "_scan")
known("tensorflow.python.ops.ctc_ops:_scan", "54ae356d")
known("tensorflow.python.ops.ctc_ops:_forward_backward_log", "e47b8a96")


def install() -> None:
    stock = ctc_ops._scan

    @replace(ctc_ops, "_scan")
    def scan(
        fn: Any,
        elems: Any,
        initial: Any,
        reverse: bool = False,
        inclusive: bool = False,
        final_only: bool = False,
    ) -> Any:
        is_plain = inclusive and not final_only and tf.inside_function()
        has_ranks = all(x.shape.rank for x in tf.nest.flatten(elems) if is_plain)
        if not (is_plain and has_ranks and placement.in_opencl_scope()):
            return stock(fn, elems, initial, reverse, inclusive, final_only)
        if not reverse:
            return _states(fn, elems, initial)
        return _reversed(_states(fn, _reversed(elems), initial))


def _reversed(tensors: Any) -> Any:
    return tf.nest.map_structure(lambda x: tf.reverse(x, [0]), tensors)


def _states(step: Callable[[Any, Any], Any], frames: Any, initial: Any) -> Any:
    """Stacks the state before each frame, and that after the last."""
    each = tf.nest.map_structure

    # A step on one more frame, whose result is dropped, notes the last state.
    def padded(x: tf.Tensor) -> tf.Tensor:
        return tf.pad(x, [[0, 1]] + [[0, 0]] * (x.shape.rank - 1))

    frames, initial = each(padded, frames), each(tf.convert_to_tensor, initial)
    count = tf.shape(tf.nest.flatten(frames)[0])[0]
    inputs = each(lambda x: tf.TensorArray(x.dtype, count).unstack(x), frames)

    def body(i: tf.Tensor, state: Any, noted: Any) -> tuple[Any, ...]:
        after = step(state, each(lambda array: array.read(i), inputs))
        each(lambda new, old: new.set_shape(old.shape), after, state)
        return i + 1, after, each(lambda array, x: array.write(i, x), noted, state)

    empty = each(lambda x: tf.TensorArray(x.dtype, count, element_shape=x.shape), initial)
    _, _, noted = tf.while_loop(lambda i, *_: i < count, body, (0, initial, empty))
    return each(lambda array: array.stack(), noted)
