"""A new head on a frozen MobileNet, then fine-tuning of its last block, in mixed precision."""

import keras
import numpy as np
from absl import app, flags
from keras import layers

from tf_opencl.demo import datasets  # Importing any part of tf_opencl adds the device.

WEIGHTS = flags.DEFINE_string("weights", "imagenet", "'imagenet', a file, or '' for random ones.")
SAMPLES = flags.DEFINE_integer("samples", 6400, "Fashion-MNIST images to train on.")
SIZE = flags.DEFINE_integer("size", 128, "The side to which images are resized.")
WIDTH = flags.DEFINE_float("width", 1.0, "MobileNet's width: 0.25, 0.5, 0.75 or 1.")


def main(_: list[str]) -> None:
    keras.mixed_precision.set_global_policy("mixed_float16")
    train, test = datasets.load("fashion-mnist")
    x, y = np.stack([train.images[: SAMPLES.value]] * 3, axis=-1), train.labels[: SAMPLES.value]

    body = keras.applications.MobileNet(
        (SIZE.value, SIZE.value, 3), WIDTH.value, include_top=False, weights=WEIGHTS.value or None
    )
    model = keras.Sequential(
        [
            keras.Input(x.shape[1:], dtype="uint8"),
            layers.Resizing(SIZE.value, SIZE.value),
            layers.Rescaling(1 / 127.5, offset=-1),
            body,
            layers.GlobalAveragePooling2D(),
            layers.Dropout(0.2),
            layers.Dense(10, "softmax", dtype="float32"),
        ]
    )

    body.trainable = False
    model.compile(keras.optimizers.Adam(1e-3), "sparse_categorical_crossentropy")
    model.fit(x, y, batch_size=32)

    body.trainable = True
    for layer in body.layers:
        layer.trainable = layer.name in ("conv_dw_13", "conv_pw_13")
    model.compile(keras.optimizers.Adam(1e-4), "sparse_categorical_crossentropy")
    model.fit(x, y, batch_size=32)

    images, labels = test.images[: SAMPLES.value], test.labels[: SAMPLES.value]
    print(f"loss {model.evaluate(np.stack([images] * 3, axis=-1), labels, verbose=0):.4f}")


if __name__ == "__main__":
    app.run(main)
