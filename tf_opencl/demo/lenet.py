"""The network and the solver of Caffe's MNIST tutorial, in Keras."""

import math
import time
from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from tf_opencl.demo.idx import CLASSES, IMAGE_SHAPE, Split

BATCH_SIZE = 64
_TEST_BATCH_SIZE = 100
_WEIGHT_DECAY = 5e-4


@dataclass(frozen=True)
class Result:
    steps: int
    first_step_seconds: float  # Includes tracing and compiling.
    samples_per_second: float  # Over the other steps.
    accuracy: float


class InverseDecay(keras.optimizers.schedules.LearningRateSchedule):
    def __call__(self, step: Any) -> Any:
        return 0.01 * (1 + 1e-4 * keras.ops.cast(step, "float32")) ** -0.75


class CaffeSolver(keras.optimizers.SGD):
    """Adds weight decay to the gradient, ahead of momentum, and trains biases twice as fast."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        rate = 2 * learning_rate if len(variable.shape) == 1 else learning_rate
        super().update_step(gradient + _WEIGHT_DECAY * variable, variable, rate)


def build() -> Any:
    layers, xavier = keras.layers, {"kernel_initializer": "lecun_uniform"}
    model = keras.Sequential(
        [
            keras.Input((*IMAGE_SHAPE, 1), dtype="uint8"),
            layers.Rescaling(1 / 256),
            layers.Conv2D(20, 5, **xavier),
            layers.MaxPool2D(),
            layers.Conv2D(50, 5, **xavier),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dense(500, "relu", **xavier),
            layers.Dense(CLASSES, **xavier),
        ]
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(CaffeSolver(InverseDecay(), momentum=0.9), loss, metrics=["accuracy"])
    return model


def train(training: Split, test: Split, steps: int | None, seed: int, verbose: int) -> Result:
    """Trains for `steps`, or for one epoch, on the current device."""
    keras.utils.set_random_seed(seed)
    steps = steps or math.ceil(len(training.labels) / BATCH_SIZE)
    model = build()
    marks = [time.perf_counter()]

    def mark(step: int, logs: dict[str, float]) -> None:
        if step in (0, steps - 1):
            if not math.isfinite(logs["loss"]):  # Reading the loss waits for the device.
                raise RuntimeError(f"the loss is {logs['loss']} after step {step + 1}")
            marks.append(time.perf_counter())

    clock = keras.callbacks.LambdaCallback(on_train_batch_end=mark)
    batches = _batches(training, BATCH_SIZE, steps)
    model.fit(batches, steps_per_epoch=steps, shuffle=False, callbacks=[clock], verbose=verbose)
    scores = model.evaluate(_batches(test, _TEST_BATCH_SIZE), verbose=0, return_dict=True)
    rate = BATCH_SIZE * max(steps - 1, 1) / (marks[-1] - marks[-2])
    return Result(steps, marks[1] - marks[0], rate, scores["accuracy"])


def _batches(split: Split, size: int, count: int | None = None) -> Any:
    """One pass, or `count` full batches that go round the data in order, as Caffe's do."""
    with tf.device("/CPU:0"):
        images, labels = tf.constant(split.images[..., None]), tf.constant(split.labels)
        rows = tf.data.Dataset.range(count * size if count else len(labels)).batch(size)
        rows = rows.map(lambda row: row % len(split.labels))
        return rows.map(lambda row: (tf.gather(images, row), tf.gather(labels, row))).prefetch(4)
