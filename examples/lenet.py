"""LeNet on Fashion-MNIST. Apart from the import, this is ordinary Keras."""

import keras
from absl import app, flags
from keras import layers

from tf_opencl.demo import datasets  # Importing any part of tf_opencl adds the device.

EPOCHS = flags.DEFINE_integer("epochs", 2, "Passes over the data.")
SAMPLES = flags.DEFINE_integer("samples", 60_000, "Images to train on.")


def main(_: list[str]) -> None:
    train, test = datasets.load("fashion-mnist")
    count = SAMPLES.value
    model = keras.Sequential(
        [
            keras.Input((28, 28), dtype="uint8"),
            layers.Rescaling(1 / 255),
            layers.Reshape((28, 28, 1)),
            layers.Conv2D(20, 5, activation="relu"),
            layers.MaxPool2D(),
            layers.Conv2D(50, 5, activation="relu"),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dense(500, "relu"),
            layers.Dense(10, "softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(train.images[:count], train.labels[:count], batch_size=64, epochs=EPOCHS.value)
    _, accuracy = model.evaluate(test.images[:count], test.labels[:count], 64, verbose=0)
    print("trained on", model.weights[0].value.device)
    print(f"accuracy {accuracy:.4f}")


if __name__ == "__main__":
    app.run(main)
