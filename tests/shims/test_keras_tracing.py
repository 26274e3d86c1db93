"""While `fit` traces its step, the collector rests and the device warms up."""

import gc

import keras
import numpy as np
import tensorflow as tf

from tf_opencl import _native

DEVICE, CPU = "/OPENCL:0", "/CPU:0"
X = np.random.default_rng(0).standard_normal((8, 3), np.float32)


class Witness(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.collector_was_on = []

    def call(self, x, training=False):
        if training:
            self.collector_was_on.append(gc.isenabled())
        return x


def test_the_collector_rests_only_during_a_trace_for_the_device():
    for device, is_on in ((DEVICE, False), (CPU, True)):
        with tf.device(device):
            witness = Witness()
            model = keras.Sequential([keras.Input([3]), witness, keras.layers.Dense(1)])
            model.compile("sgd", "mse")
            model.train_on_batch(X, X[:, :1])
        assert set(witness.collector_was_on) == {is_on} and gc.isenabled()


def test_large_models_announce_their_builds(monkeypatch):
    announced, stock = [], _native.expect_builds

    def expect_builds(index, work):
        stock(index, work)
        announced.append(work)

    monkeypatch.setattr(_native, "expect_builds", expect_builds)
    for rows in (10, 100_000, 100_000, 100_001):
        model = keras.Sequential([keras.Input([1], dtype="int32"), keras.layers.Embedding(rows, 1)])
        model.compile(loss="mse")
        model.test_on_batch(np.zeros((2, 1), np.int32), np.zeros((2, 1, 1)))
    model.predict(np.zeros((2, 1), np.int32), verbose=0)
    first, same, other, predicting = announced
    assert first == same != other != predicting
