"""The CTC loss of dense labels, which is Keras's, loops in a form that no graph optimizer sees.

Each frame then takes some 50 launches and two waits for the device, and sums over all pairs of
states. Here the steps are an ordinary `tf.while_loop`, which clusters take in, and they leave out
the pairs that no path can take.
"""

import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace

ctc_ops = private("tensorflow.python.ops.ctc_ops", "_forward_backward_log")
known("tensorflow.python.ops.ctc_ops:_ctc_state_trans", "5fa05b70")
known("tensorflow.python.ops.ctc_ops:_forward_backward_log", "e47b8a96")


def install() -> None:
    stock = ctc_ops._forward_backward_log

    @replace(ctc_ops, "_forward_backward_log")
    def forward_backward_log(
        state_trans_log_probs: Any,
        initial_state_log_probs: Any,
        final_state_log_probs: Any,
        observed_log_probs: Any,
        sequence_length: Any,
    ) -> Any:
        suits = (
            tf.inside_function()
            and state_trans_log_probs.shape.rank == observed_log_probs.shape.rank == 3
            and placement.in_opencl_scope()
        )
        return (_both_ways if suits else stock)(
            state_trans_log_probs,
            initial_state_log_probs,
            final_state_log_probs,
            observed_log_probs,
            sequence_length,
        )


def _both_ways(moves: Any, first: Any, last: Any, frames: Any, lengths: Any) -> tuple[Any, Any]:
    """The logarithms of each state's chance in each frame, and of each label's likelihood."""
    arrive, depart = _neighbour_sums(moves, True), _neighbour_sums(moves, False)
    is_used = tf.transpose(tf.sequence_mask(lengths, tf.shape(frames)[0], tf.float32))[..., None]

    def step_on(state: tf.Tensor, frame: tf.Tensor) -> tf.Tensor:
        return _normalised(arrive(state) + frame)[0]

    def step_back(carried: Any, given: Any) -> Any:
        frame, used = given
        state, scale = _normalised(depart(carried[0] + frame))
        return state * used + last * (1 - used), carried[1] + scale * used

    before = _states(step_on, frames, first)
    ends = last, tf.zeros_like(last[:, :1])
    after, scales = _reversed(_states(step_back, _reversed((frames, is_used)), ends))
    chances = _normalised(before[1:] + after[1:])[0] + tf.math.log(is_used)
    return chances, after[0, :, 0] + scales[0, :, 0]


def _normalised(logs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    total = tf.reduce_logsumexp(logs, -1, keepdims=True)
    return logs - total, total


def _neighbour_sums(moves: tf.Tensor, is_forward: bool) -> Callable[[tf.Tensor], tf.Tensor]:
    """`moves` is [batch, to, from]. The letters' states come first, and then as many blanks'. So a
    move comes from the state itself, the letter before, the blank before, or a blank's letter."""
    count = tf.shape(moves)[2]
    offsets = [0, -1, count // 2 - 1, count // 2]
    shifts = [(offset if is_forward else -offset) % count for offset in offsets]
    own = tf.range(count)[:, None]
    others = (own + tf.stack(shifts)) % count
    places = own * count + others if is_forward else others * count + own
    weights = tf.gather(tf.reshape(moves, [-1, count * count]), places, axis=1)
    weights = tf.where(tf.range(4) < count, weights, -math.inf)  # Two states have two offsets.

    def sums(state: tf.Tensor) -> tf.Tensor:
        # Slices show the compiler that the rows never meet, and a gather would not.
        twice = tf.concat([state, state], 1)
        neighbours = tf.stack([twice[:, shift : shift + count] for shift in shifts], -1)
        return tf.reduce_logsumexp(neighbours + weights, -1)

    return sums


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
