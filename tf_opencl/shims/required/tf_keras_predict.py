"""Keeps tf_keras's `predict` from filling the device. See `shims/predictions.py`."""

from tf_opencl.compatibility import private
from tf_opencl.shims import predictions

training = private("tf_keras.src.engine.training", "Model", "potentially_ragged_concat")


def install() -> None:
    predictions.install(training.Model, training)
