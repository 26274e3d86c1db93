"""`fit` and `evaluate` neither wait nor dawdle between steps, and callbacks can't tell."""

import copy
import importlib
import json
import pickle
import re

import keras
import numpy as np
import pytest
import tensorflow as tf

from tf_opencl import _native, shims
from tf_opencl.shims.speed.keras_logs import LazyLogs

DEVICE, CPU = "/OPENCL:0", "/CPU:0"
RNG = np.random.default_rng(0)
# Keys out of order, and a short last batch.
X = {name: RNG.standard_normal((70, 3), np.float32) for name in ("b", "a")}
Y = X["a"][:, :1] - X["b"][:, :1]


def needs(shim):
    reason = shims.stepped_aside().get(shim)
    return pytest.mark.skipif(reason is not None, reason=str(reason))


def build():
    inputs = {name: keras.Input([3], name=name) for name in X}
    dense = keras.layers.Dense(1, kernel_initializer="ones")
    model = keras.Model(inputs, dense(inputs["a"] - 2 * inputs["b"]))
    model.compile("sgd", "mse", metrics=["mae"])
    return model


def fit(model, batch_size=4, **options):
    return model.fit(X, Y, batch_size, shuffle=False, **{"verbose": 0, **options})


def downloaded(function):
    before = _native.counters()["downloaded_bytes"]
    function()
    return _native.counters()["downloaded_bytes"] - before


@pytest.mark.parametrize("verbose", [0, pytest.param(2, marks=needs("speed.keras_progress"))])
@needs("speed.keras_step")
@needs("speed.keras_logs")
def test_downloads_do_not_grow_with_the_steps(verbose):
    seldom = lambda batch, logs: batch or logs["loss"] + logs.get("mae")
    hook = keras.callbacks.LambdaCallback(on_train_batch_end=seldom)
    with tf.device(DEVICE):
        model = build()
        fit(model)
        for run in (
            lambda size: fit(model, size, verbose=verbose, callbacks=[hook]),
            lambda size: model.evaluate(X, Y, size, verbose=verbose),
        ):
            run(35), run(2)
            assert downloaded(lambda: run(2)) == downloaded(lambda: run(35))


@pytest.mark.parametrize(
    "read",
    [
        dict,
        copy.copy,
        copy.deepcopy,
        lambda logs: {**logs},
        lambda logs: {} | logs,
        lambda logs: eval(repr(logs)),
        lambda logs: json.loads(json.dumps(logs)),
        lambda logs: pickle.loads(pickle.dumps(logs)),
        lambda logs: (lambda **options: options)(**logs),
    ],
)
def test_every_way_of_reading_logs_gives_floats(read):
    logs = read(LazyLogs({"loss": tf.constant(0.5), "nested": {"mae": tf.constant(2.0)}}))
    assert logs == {"loss": 0.5, "mae": 2.0} and type(logs["loss"]) is float


@needs("speed.keras_progress")
def test_the_progress_bar_shows_each_step_that_it_draws_truly(capsys):
    losses = []
    keep = keras.callbacks.LambdaCallback(on_train_batch_end=lambda _, logs: losses.append(logs))
    with tf.device(DEVICE):
        fit(build(), callbacks=[keep])
        fit(build(), verbose=1)
    drawn = re.findall(
        r"(\d+)/18\b[^\n\r]*?loss: ([\d.]+)", capsys.readouterr().out.replace("1m", " ")
    )
    assert len(drawn) >= 2
    for step, loss in drawn:
        assert loss == f"{losses[int(step) - 1]['loss']:.4f}"


@needs("speed.keras_progress")
def test_the_progress_bar_waits_only_to_draw():
    logger = keras.callbacks.ProgbarLogger()
    logger.set_params({"verbose": 1, "epochs": 1, "steps": 10})
    logger.on_epoch_begin(0)
    first, second = (LazyLogs({"loss": tf.constant(1.0)}) for _ in range(2))
    logger.on_train_batch_end(0, first)
    logger.progbar.interval = float("inf")
    logger.on_train_batch_end(1, second)
    assert first.fetched and not second.fetched and logger.seen == 2


@pytest.fixture
def short_cut():
    if importlib.import_module("tf_opencl.shims.speed.keras_step").FETCHES_IN_TRACE:
        pytest.skip("this Keras fetches each batch inside its trace, so there is no short cut")


@needs("speed.keras_step")
def test_steps_go_round_tf_function_once_their_shapes_are_known(short_cut, monkeypatch):
    function_class, calls = type(tf.function(lambda: 0)), []
    stock = function_class.__call__
    with tf.device(DEVICE):
        model = build()
        fit(model)
        monkeypatch.setattr(
            function_class, "__call__", lambda self, *a: calls.append(self.name) or stock(self, *a)
        )
        fit(model)
    assert calls.count("one_step_on_data") == 2  # The full batch and the short one.


@needs("speed.keras_step")
def test_an_error_in_a_later_step_points_at_the_users_code(short_cut):
    def checked(x):
        with tf.device(CPU):
            return tf.debugging.check_numerics(x, "bad batch")

    x = np.array([[1], [1], [np.nan]], np.float32)
    with tf.device(DEVICE):
        layers = [keras.layers.Lambda(checked, output_shape=(1,)), keras.layers.Dense(1)]
        model = keras.Sequential([keras.Input([1]), *layers])
        model.compile("sgd", "mse")
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)in checked.*bad batch"):
            model.fit(x, x, batch_size=1, shuffle=False, verbose=0)


def test_data_of_unknown_length_ends_the_epoch():
    with tf.device(CPU):
        data = tf.data.Dataset.from_tensor_slices((X, Y)).batch(4).filter(lambda x, y: True)
    with tf.device(DEVICE):
        model = build()
        model.fit(data, epochs=2, shuffle=False, verbose=0)
    assert model.optimizer.iterations == 36


@needs("speed.keras_logs")
@needs("speed.keras_crops")
def test_crops_and_plain_sparse_updates_do_not_wait():
    layers = keras.layers
    image, ids = keras.Input([5, 4, 1]), keras.Input([], dtype="int32")
    crop = layers.Flatten()(layers.RandomCrop(2, 2)(image))
    model = keras.Model((image, ids), crop * layers.Embedding(9, 4)(ids))
    model.compile("sgd", "mse")
    x, y = (np.ones((8, 5, 4, 1), np.float32), np.arange(8, dtype=np.int32)), np.ones((8, 4))
    run = lambda count: model.fit([part[:count] for part in x], y[:count], 2, verbose=0)
    run(2)
    assert downloaded(lambda: run(8)) == downloaded(lambda: run(2))


@pytest.mark.parametrize("optimizer", ["adagrad", pytest.param("rmsprop", marks=pytest.mark.slow)])
@needs("speed.keras_logs")
@needs("speed.keras_sparse_updates")
def test_dividing_sparse_updates_do_not_wait(optimizer):
    ids = keras.Input([3], dtype="int32")
    model = keras.Model(ids, sum(keras.layers.Embedding(9, 4)(ids[:, i]) for i in range(3)))
    model.compile(optimizer, "mse")
    x, y = np.ones((5 * 512, 3), np.int32), np.ones((5 * 512, 4))
    run = lambda steps: model.fit(x[: steps * 512], y[: steps * 512], 512, verbose=0)
    run(1)
    assert downloaded(lambda: run(5)) == downloaded(lambda: run(1))
