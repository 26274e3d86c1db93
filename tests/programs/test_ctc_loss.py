"""The CTC loss of dense labels, whose loops a shim rewrites."""

import numpy as np
import pytest
import tensorflow as tf

from programs.stock import assert_as_stock


def loss_and_gradient(frames, is_static, letters=3):
    logits = np.random.default_rng(0).standard_normal((3, frames, 5), np.float32)
    shape = logits.shape if is_static else (None, None, 5)

    @tf.function(input_signature=[tf.TensorSpec(shape)])
    def run(logits):
        # A repeated letter, a short label, and one that its frames can't hold.
        labels, lengths = tf.constant([[1, 1, 2], [3, 0, 0], [4, 2, 1]]), tf.constant([3, 1, 3])
        labels, lengths = labels[:, :letters], tf.minimum(lengths, letters)
        used = tf.minimum([9, 4, 2], frames)
        with tf.GradientTape() as tape:
            tape.watch(logits)
            loss = tf.nn.ctc_loss(labels, logits, lengths, used, False, blank_index=0)
        return loss, tape.gradient(loss, logits)

    return run(logits)


@pytest.mark.parametrize(
    ("frames", "is_static"),
    [(9, False), *(pytest.param(n, True, marks=pytest.mark.slow) for n in (1, 9, 70))],
)
def test_loss_and_gradient(frames, is_static):
    assert_as_stock(loss_and_gradient, frames, is_static, atol=1e-4)


@pytest.mark.slow
def test_labels_of_one_letter():
    assert_as_stock(loss_and_gradient, 9, True, 1, atol=1e-4)
