"""A `PyDataset` with forked workers may run ops."""

import multiprocessing
import os

import keras
import numpy as np
import pytest
import tensorflow as tf

from programs.keras_parts import X, Y, dense, fit
from programs.stock import OURS, STOCK

# Large enough that TensorFlow would share each op among its threads.
SIDE = 600


class Batches(keras.utils.PyDataset):
    def __len__(self):
        return 3

    def __getitem__(self, index):
        rows = slice(4 * index, 4 * index + 4)
        image = tf.image.resize(X[rows, :, None], (SIDE, SIDE))[..., 0]
        shift = tf.function(lambda x: tf.reduce_mean(tf.tanh(x @ x / SIDE)))(image)
        return (X[rows] + shift).numpy(), Y[rows]


def train(forked):
    # The test's own process was spawned, and Keras would follow that.
    multiprocessing.set_start_method("fork", force=True)
    model = dense()
    model.compile("sgd", "mse")
    options = {"workers": 2, "use_multiprocessing": True} if forked else {}
    return fit(model, Batches(**options), None, batch_size=None, epochs=2)[0]["loss"]


def test_forked_workers():
    """The reference doesn't fork: stock TensorFlow may hang in such a worker."""
    ours, stock = OURS.start(train, True), STOCK.start(train, False)
    np.testing.assert_allclose(ours(), stock(), rtol=1e-4)


class Readers(keras.utils.PyDataset):
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return np.float32([[os.getpid()]])


def readers_are_others():
    multiprocessing.set_start_method("fork", force=True)
    model = keras.Sequential([keras.layers.Identity()])
    return os.getpid() not in model.predict(Readers(workers=2, use_multiprocessing=True), verbose=0)


@pytest.mark.slow
def test_workers_that_run_no_op_do_the_reading():
    assert OURS.run(readers_are_others)
