"""Keras 2, after a plain import and after `as_gpu()`."""

import importlib
import multiprocessing

import numpy as np
import pytest
import tensorflow as tf
from programs.keras_parts import X, Y
from programs.stock import OURS, STOCK, Process, assert_as_stock

from libraries.installed import marks_for

pytestmark = marks_for("tf_keras")


def fresh_keras(policy="float32"):
    keras = importlib.import_module("tf_keras")
    keras.backend.clear_session()
    keras.mixed_precision.set_global_policy(policy)
    keras.utils.set_random_seed(0)
    return keras


def fit(model, x, y):
    history = model.fit(x, y, batch_size=4, epochs=2, shuffle=False, verbose=0).history
    return history, model.get_weights(), model.predict(x, batch_size=4, verbose=0)


def convolutional():
    keras = fresh_keras()
    layers = keras.layers
    model = keras.Sequential(
        [
            layers.Conv2D(3, 2, use_bias=False),
            layers.BatchNormalization(),
            layers.Flatten(),
            layers.Dense(2),
        ]
    )
    model.compile("adam", "mse")
    return fit(model, X[:12].reshape(12, 2, 2, 1), Y[:12])


def recurrent(policy):
    keras = fresh_keras(policy)
    model = keras.Sequential([keras.layers.LSTM(2, return_sequences=True), keras.layers.GRU(2)])
    model.compile("sgd", "mse")
    x = X[:8].reshape(8, 2, 2)
    return fit(model, x, Y[:8]), model(x)


def mirrored():
    keras = fresh_keras()
    with tf.distribute.MirroredStrategy().scope():
        model = keras.Sequential([keras.Input([4]), keras.layers.Dense(2)])
        model.compile("adam", "mse")
    return fit(model, X[:12], Y[:12])


def a_large_prediction():
    keras = fresh_keras()
    model = keras.Sequential([keras.layers.Lambda(lambda x: tf.tile(x, [1, 4096]))])
    x = np.arange(3000, dtype="float32")[:, None]
    return [model.predict(x, batch_size=100, verbose=0)[:, ::1024] for _ in range(2)]


def with_workers(forked):
    keras = fresh_keras()
    multiprocessing.set_start_method("fork", force=True)

    class Batches(keras.utils.Sequence):
        def __len__(self):
            return 3

        def __getitem__(self, index):
            return tf.tanh(X[4 * index : 4 * index + 4]).numpy()

    model = keras.Sequential([keras.Input([4]), keras.layers.Dense(2)])
    return model.predict(Batches(), workers=1 + forked, use_multiprocessing=forked, verbose=0)


def enter_gpu_mode():
    package = importlib.import_module("tf_opencl")
    package.as_gpu()
    gpus = tf.config.list_physical_devices("GPU")
    tf.config.set_logical_device_configuration(gpus[0], [tf.config.LogicalDeviceConfiguration(32)])


@pytest.fixture(scope="module")
def gpus():
    with Process(with_package=True, POCL_DEVICES="pthread pthread") as process:
        process.run(enter_gpu_mode)
        yield process


def test_a_plain_import():
    assert_as_stock(convolutional, atol=1e-5)


def test_forked_workers():
    np.testing.assert_allclose(OURS.run(with_workers, True), STOCK.run(with_workers, False), 1e-4)


@pytest.mark.parametrize(("policy", "tolerance"), [("float32", 1e-5), ("mixed_float16", 1e-2)])
def test_recurrent_layers_on_a_gpu(gpus, policy, tolerance):
    assert_as_stock(recurrent, policy, ours=gpus, atol=tolerance)


@pytest.mark.parametrize("program", [mirrored, a_large_prediction])
def test_on_gpus(gpus, program):
    assert_as_stock(program, ours=gpus, atol=1e-5)
