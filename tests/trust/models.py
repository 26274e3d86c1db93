"""A small model with the usual kinds of layer. This module doesn't import tf_opencl."""

import keras
import numpy as np

_rng = np.random.default_rng(0)
X = _rng.standard_normal((8, 6, 6, 2)).astype("float32")
Y = _rng.integers(0, 3, 8)


def build(dropout=0.0):
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input(X.shape[1:]),
            keras.layers.Conv2D(4, 3, use_bias=False),
            keras.layers.BatchNormalization(),
            keras.layers.MaxPooling2D(),
            keras.layers.Flatten(),
            keras.layers.Dropout(dropout),
            keras.layers.Dense(3),
        ]
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.SGD(0.05, momentum=0.9), loss, jit_compile=False)
    return model


def trained(dropout=0.0):
    model = build(dropout)
    for _ in range(3):
        model.train_on_batch(X, Y)
    return model
