"""A small GPT that learns a text byte by byte, and then continues a prompt."""

import inspect
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from absl import app, flags
from keras import layers

import tf_opencl  # noqa: F401

TEXT = flags.DEFINE_string("text", None, "A file to learn. Default: the source of Keras's layers.")
PROMPT = flags.DEFINE_string("prompt", "def ", "The text to continue.")
STEPS = flags.DEFINE_integer("steps", 2000, "Batches to train on.")
WIDTH = flags.DEFINE_integer("width", 128, "The size of an embedding; a multiple of 32.")
BLOCKS = flags.DEFINE_integer("blocks", 4, "Transformer blocks.")
LENGTH = flags.DEFINE_integer("length", 300, "Bytes to generate.")
CONTEXT, BATCH, BYTES = 64, 32, 256


class Positions(keras.Layer):
    def build(self, shape: tuple[int, ...]) -> None:
        self.table = self.add_weight(shape=shape[1:], initializer="random_normal")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return x + self.table


def build(width: int, blocks: int) -> keras.Model:
    tokens = keras.Input([CONTEXT], dtype="int32")
    x = Positions()(layers.Embedding(BYTES, width)(tokens))
    for _ in range(blocks):
        y = layers.LayerNormalization()(x)
        x += layers.MultiHeadAttention(width // 32, 32)(y, y, use_causal_mask=True)
        x += layers.Dense(width)(layers.Dense(4 * width, "gelu")(layers.LayerNormalization()(x)))
    return keras.Model(tokens, layers.Dense(BYTES)(layers.LayerNormalization()(x)))


def generate(model: keras.Model, prompt: bytes, length: int) -> bytes:
    @tf.function
    def sample(window: tf.Tensor) -> tf.Tensor:
        return tf.random.categorical(model(window[None])[:, -1] / 0.7, 1)[0, 0]

    text = list(prompt.rjust(CONTEXT))
    for _ in range(length):
        text.append(int(sample(tf.constant(text[-CONTEXT:]))))
    return prompt + bytes(text[len(text) - length :])


def main(_: list[str]) -> None:
    text = np.fromfile(Path(TEXT.value or inspect.getfile(keras.Layer)), np.uint8).astype(np.int32)
    if len(text) <= CONTEXT:
        raise app.UsageError(f"The text must be longer than {CONTEXT} bytes.")
    starts = np.random.default_rng(0).integers(len(text) - CONTEXT, size=(STEPS.value * BATCH, 1))
    windows = text[starts + np.arange(CONTEXT + 1)]

    model = build(WIDTH.value, BLOCKS.value)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(2e-3, global_clipnorm=1.0), loss)
    history = model.fit(windows[:, :-1], windows[:, 1:], BATCH, shuffle=False).history
    print(generate(model, PROMPT.value.encode(), LENGTH.value).decode(errors="replace"))
    print(f"loss {history['loss'][-1]:.4f}")


if __name__ == "__main__":
    app.run(main)
