"""Callbacks see, and bring about, what they do in stock Keras."""

import contextlib
import io
import marshal
import re
import tempfile
from pathlib import Path

import keras
import numpy as np
import pytest
from keras import callbacks

from programs.keras_parts import X, Y, dense, fit
from programs.stock import assert_as_stock

slow = pytest.mark.slow


def compiled(optimizer="sgd"):
    model = dense()
    model.compile(optimizer, "mse", metrics=["mae"])
    return model


def hooks_that_read_logs():
    model, seen = compiled(), []

    class Reader(callbacks.Callback):
        def on_batch_end(self, batch, logs=None):
            seen.append((logs["loss"], list(logs.items())))

        def on_test_batch_end(self, batch, logs=None):
            seen.append(logs.get("mae"))

    class Passer(callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            doubled = keras.tree.map_structure(lambda value: 2 * value, logs)
            seen.append((type(logs).__name__, doubled, marshal.loads(marshal.dumps(logs))))

        def on_predict_batch_end(self, batch, logs=None):
            seen.append(keras.tree.flatten(logs))

    for callback in (Reader(), Passer()):
        fit(model, epochs=2, validation_data=(X[:4], Y[:4]), callbacks=[callback])
        model.predict(X, 8, verbose=0, callbacks=[callback])
    return seen


def hooks_that_steer():
    model = compiled(keras.optimizers.SGD(0.1, 0.5))

    class Steer(callbacks.Callback):
        def on_train_batch_begin(self, batch, logs=None):
            self.model.optimizer.learning_rate = 0.1 / (1 + batch)

        def on_train_batch_end(self, batch, logs=None):
            self.model.set_weights([0.99 * weight for weight in self.model.get_weights()])
            self.model.stop_training = int(self.model.optimizer.iterations) == 10

    return fit(model, callbacks=[Steer()])


def kerass_own():
    model = compiled(keras.optimizers.Adam(1.0, use_ema=True))
    with tempfile.TemporaryDirectory() as folder:
        chosen = [
            callbacks.SwapEMAWeights(),
            callbacks.ModelCheckpoint(
                f"{folder}/{{epoch}}-{{loss:.2f}}.weights.h5", save_weights_only=True, save_freq=3
            ),
            callbacks.BackupAndRestore(f"{folder}/backup", save_freq=2),
            callbacks.CSVLogger(f"{folder}/log.csv"),
            callbacks.ReduceLROnPlateau("loss", patience=0, min_delta=1e3),
            callbacks.EarlyStopping("loss", 1e3, patience=3, restore_best_weights=True),
            callbacks.TerminateOnNaN(),
        ]
        result = fit(model, epochs=9, validation_data=(X, Y), callbacks=chosen)
        log = np.loadtxt(f"{folder}/log.csv", delimiter=",", skiprows=1)
        return result, log, sorted(path.name for path in Path(folder).iterdir())


def a_loss_that_becomes_nan():
    model, y = compiled(), Y.copy()
    y[5] = np.nan
    fit(model, X, y, callbacks=[callbacks.TerminateOnNaN()])
    return model.optimizer.iterations


def the_last_line_of_each_epoch(verbose):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        fit(compiled(), verbose=verbose)
    lines = [line.rpartition("\r")[2] for line in output.getvalue().split("\n")]
    return [float(x) for line in lines for x in re.findall(r"(?:loss|mae): ([\d.]+)", line)]


@pytest.mark.parametrize(
    "program",
    [
        hooks_that_read_logs,
        *(
            pytest.param(program, marks=slow)
            for program in (hooks_that_steer, kerass_own, a_loss_that_becomes_nan)
        ),
    ],
)
def test_as_stock(program):
    assert_as_stock(program, atol=1e-5)


@slow
@pytest.mark.parametrize("verbose", [1, 2])
def test_the_progress_bar(verbose):
    # It prints four decimals.
    assert len(assert_as_stock(the_last_line_of_each_epoch, verbose, atol=1.1e-4)) == 6
