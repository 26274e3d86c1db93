"""Keeps Keras's `predict` from filling the device. See `shims/predictions.py`."""

from tf_opencl.compatibility import private
from tf_opencl.shims import predictions

Model = private("keras:Model", "predict")
trainer = private("keras.src.backend.tensorflow.trainer", "potentially_ragged_concat")


def install() -> None:
    predictions.install(Model, trainer)
