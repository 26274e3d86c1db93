"""`tf.signal.rfft` gives what it does without the shim, also where that steps aside."""

import numpy as np
import tensorflow as tf
from programs.stock import assert_as_stock


def spectra():
    x = tf.constant(np.arange(12.0).reshape(3, 4))
    with tf.GradientTape() as tape:
        tape.watch(x)
        power = tf.abs(tf.signal.rfft(x))
    results = [tf.signal.rfft2d(x), tf.signal.rfft(x, np.array([6])), tf.signal.rfft(x[:0])]
    results.append(tf.function(tf.signal.rfft)(x))
    return [*map(tf.math.real, results), power, tape.gradient(power, x)]


def test_results_are_stock_tensorflows():
    from tf_opencl import shims  # The stock process imports this file too.

    assert "speed.rfft_length" not in shims.stepped_aside()
    assert len(assert_as_stock(spectra)) == 6
