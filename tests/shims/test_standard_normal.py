"""`tf.random.normal` with its defaults is one launch, and draws what it does without the shim."""

import numpy as np
import tensorflow as tf
from programs.stock import assert_as_stock


def draws():
    tf.random.set_seed(3)
    return [
        tf.random.normal([5]),
        tf.random.normal(tf.TensorShape([5])),
        tf.random.normal(tf.constant([2, 3]), 0, 1, "float64", seed=4),
        tf.random.normal((), name="scalar"),
        tf.random.normal([0, 2]),
        tf.random.normal([3], stddev=2.0),
        tf.random.normal([3], np.zeros((2, 1), np.float32)),
        tf.function(lambda: tf.random.normal([4]))(),
        tf.random.normal([5]),
    ]


def test_the_numbers_are_stock_tensorflows():
    assert_as_stock(draws, rtol=1e-5)


def test_nothing_is_scaled_or_shifted():
    from tf_opencl import _native

    before = _native.counters()["launches"]
    tf.random.normal([1000])
    assert _native.counters()["launches"] == before + 1
