"""Writes and reads a model in each format. This module does not import tf_opencl."""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from . import models


def write(folder):
    folder.mkdir()
    model = models.trained()
    np.save(folder / "logits.npy", model(models.X))
    tf.train.Checkpoint(model).write(str(folder / "checkpoint"))
    model.save(folder / "model.keras")
    model.export(folder / "saved_model", verbose=False)


def read(folder):
    """Returns the devices that gave the writer's answers."""
    restored = models.build()
    tf.train.Checkpoint(restored).read(str(folder / "checkpoint")).expect_partial()
    exported = tf.saved_model.load(folder / "saved_model")
    answers = [
        restored(models.X),
        keras.saving.load_model(folder / "model.keras")(models.X),
        exported.serve(models.X),
    ]
    for logits in answers:
        np.testing.assert_allclose(logits, np.load(folder / "logits.npy"), atol=2e-3)
    return {tf.DeviceSpec.from_string(logits.device).device_type for logits in answers}


def read_and_write_in_stock_tensorflow(folder):
    assert read(Path(folder, "device")) == {"CPU"}
    write(Path(folder, "stock"))
    assert "tf_opencl" not in sys.modules
