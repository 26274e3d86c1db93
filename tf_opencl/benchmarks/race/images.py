"""Jobs on images."""

from typing import Any

import numpy as np

from tf_opencl.benchmarks.race.work import Job, Work, calls, pixels, tokens, training, use_policy


def on_pixels(body: Any) -> Any:
    import keras

    image = keras.Input(body.input_shape[1:], dtype="uint8")
    return keras.Model(image, body(keras.layers.Rescaling(1 / 255)(image)))


def application(name: str, side: int = 224) -> Any:
    import keras

    build = getattr(keras.applications, name)
    return on_pixels(build(weights=None, input_shape=(side, side, 3), classifier_activation=None))


def lenet(stack: str, small: bool) -> Work:
    from keras import Input, Sequential, layers, optimizers

    convolutions = [layers.Conv2D(20, 5), layers.MaxPool2D(), layers.Conv2D(50, 5)]
    head = [layers.MaxPool2D(), layers.Flatten(), layers.Dense(500, "relu")]
    model = on_pixels(Sequential([Input((28, 28, 1)), *convolutions, *head, layers.Dense(10)]))
    return training(stack, model, pixels(64, 28, 28, 1), tokens(10, 64), optimizers.SGD(1e-3, 0.9))


def classifier(name: str, policy: str, adamw: bool = False) -> Job:
    def job(stack: str, small: bool) -> Work:
        from keras import optimizers

        use_policy(policy)
        batch, side = (4, 64) if small else (64, 224)
        model = application(name, side)
        if small:
            # Untrained, a deep network that normalises by its batch turns any rounding into other
            # gradients. A frozen layer uses its averages instead.
            for layer in model.layers[-1].layers:
                layer.trainable = type(layer).__name__ != "BatchNormalization"
        optimizer = optimizers.AdamW(1e-5) if adamw else optimizers.SGD(1e-3, 0.9)
        return training(stack, model, pixels(batch, side, side, 3), tokens(1000, batch), optimizer)

    return job


def serving(stack: str, small: bool) -> Work:
    """One image at a time, from NumPy to NumPy."""
    side = 32 if small else 224
    model, image = application("ResNet50", side), pixels(1, side, side, 3)
    return calls(lambda: model.predict_on_batch(image))


def unet(stack: str, small: bool) -> Work:
    import keras
    from keras import layers

    use_policy("mixed_float16")
    batch, side, widths = (2, 8, (4,)) if small else (16, 256, (32, 64, 128, 256))

    def block(x: Any, width: int) -> Any:
        for _ in range(2):
            x = layers.Conv2D(width, 3, padding="same")(x)
            x = layers.Activation("silu")(layers.GroupNormalization(min(8, width))(x))
        return x

    image = keras.Input((side, side, 3), dtype="uint8")
    x, skips = layers.Rescaling(1 / 255)(image), []
    for width in widths:
        skips.append(block(x, width))
        x = layers.MaxPool2D()(skips[-1])
    for width in reversed(widths):
        x = layers.Conv2DTranspose(width, 3, 2, padding="same")(x)
        x = block(layers.Concatenate()([x, skips.pop()]), width)
    model = keras.Model(image, layers.Conv2D(3, 1, dtype="float32")(x))
    x, y = pixels(batch, side, side, 3), pixels(batch, side, side) % 3
    return training(stack, model, x, y, keras.optimizers.Adam(1e-5))


def diffusion(stack: str, small: bool) -> Work:
    """A denoising U-Net that draws its own noise, with attention at its waist."""
    import keras
    from keras import layers, ops

    batch, side, widths = (2, 8, (8, 16)) if small else (64, 64, (64, 128, 256))

    class Noising(layers.Layer):
        def __init__(self) -> None:
            super().__init__()
            self.seeds = keras.random.SeedGenerator(0)

        def call(self, clean: Any) -> tuple[Any, Any, Any]:
            noise = keras.random.normal(ops.shape(clean), seed=self.seeds)
            angle = keras.random.uniform((ops.shape(clean)[0], 1, 1, 1), 0.3, 1.5, seed=self.seeds)
            phases = angle * np.geomspace(1, 100, 32, dtype=np.float32)
            time = ops.concatenate([ops.sin(phases), ops.cos(phases)], -1)
            return ops.cos(angle) * clean + ops.sin(angle) * noise, noise, time

    def block(x: Any, width: int) -> Any:
        h = layers.Conv2D(width, 3, padding="same")(ops.silu(layers.GroupNormalization(8)(x)))
        h = ops.silu(layers.GroupNormalization(8)(h + layers.Dense(width)(time)))
        shortcut = x if x.shape[-1] == width else layers.Conv2D(width, 1)(x)
        return shortcut + layers.Conv2D(width, 3, padding="same")(h)

    image = keras.Input((side, side, 3), dtype="uint8")
    x, noise, time = Noising()(layers.Rescaling(1 / 127.5, -1)(image))
    time = layers.Dense(widths[-1], "silu")(time)
    x, skips = layers.Conv2D(widths[0], 3, padding="same")(x), []
    for width in widths[:-1]:
        skips.append(block(x, width))
        x = layers.AveragePooling2D(2)(skips[-1])
    x = block(x, widths[-1])
    x = block(x + layers.MultiHeadAttention(4, widths[-1] // 4)(x, x), widths[-1])
    for width in reversed(widths[:-1]):
        x = layers.UpSampling2D(interpolation="bilinear")(x)
        x = block(layers.Concatenate()([x, skips.pop()]), width)
    error = ops.mean(ops.square(layers.Conv2D(3, 3, padding="same")(x) - noise), (1, 2, 3))
    model, optimizer = keras.Model(image, error), keras.optimizers.AdamW(1e-5)
    x, y = pixels(batch, side, side, 3), np.zeros(batch, np.float32)
    return training(stack, model, x, y, optimizer, "mae")
