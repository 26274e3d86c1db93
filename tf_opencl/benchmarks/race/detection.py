"""A detector like RetinaNet, which matches its anchors with the true boxes in every step."""

from typing import Any

import numpy as np

from tf_opencl.benchmarks.race.work import RNG, Work, pixels, training

_STRIDES = (8, 16, 32)
_SHAPES = [(s * r, s / r) for s in (4, 5, 6.3) for r in (0.7, 1, 1.4)]  # In strides.


def detection(stack: str, small: bool) -> Work:
    import keras

    batch, side, width, classes, boxes = (2, 64, 4, 3, 4) if small else (16, 384, 128, 80, 32)
    corners = RNG.uniform(0, side / 2, (batch, boxes, 2))
    sizes = RNG.uniform(24, side / 2, (batch, boxes, 2))
    labels = RNG.integers(classes, size=(batch, boxes, 1))
    truth = np.concatenate([corners, corners + sizes, labels], -1).astype(np.float32)
    anchors = _anchors(side)
    return training(
        stack,
        _model(side, width, classes),
        pixels(batch, side, side, 3),
        truth,
        keras.optimizers.SGD(1e-3, 0.9, global_clipnorm=10.0),
        lambda truth, outputs: _loss(anchors, truth, outputs),
    )


def _anchors(side: int) -> np.ndarray:
    levels = []
    for stride in _STRIDES:
        centres = (np.indices((side // stride,) * 2).reshape(2, -1, 1).transpose(1, 2, 0)) + 0.5
        halves = np.array(_SHAPES) / 2
        levels.append(stride * np.concatenate([centres - halves, centres + halves], -1))
    return np.concatenate(levels).reshape(-1, 4).astype(np.float32)


def _model(side: int, width: int, classes: int) -> Any:
    import keras
    from keras import layers

    def unit(x: Any, filters: int, stride: int) -> Any:
        x = layers.Conv2D(filters, 3, stride, "same", use_bias=False)(x)
        return layers.LeakyReLU(0.1)(layers.BatchNormalization()(x))

    def head(outputs: int, bias: float) -> Any:
        hidden = [layers.Conv2D(width, 3, padding="same", activation="relu") for _ in range(3)]
        start = keras.initializers.Constant(bias)
        last = layers.Conv2D(len(_SHAPES) * outputs, 3, padding="same", bias_initializer=start)
        return keras.Sequential([keras.Input((None, None, width)), *hidden, last])

    image = keras.Input((side, side, 3), dtype="uint8")
    x, features = layers.Rescaling(1 / 255)(image), []
    for filters in (width // 4, width // 2, width, 2 * width, 4 * width):
        x = unit(x, filters, 2)
        x = x + unit(x, filters, 1)
        features.append(x)
    pyramid = [layers.Conv2D(width, 1)(feature) for feature in features[-len(_STRIDES) :]]
    for level in reversed(range(len(pyramid) - 1)):
        pyramid[level] = pyramid[level] + layers.UpSampling2D()(pyramid[level + 1])
    parts = [
        layers.Concatenate(1)([layers.Reshape((-1, outputs))(shared(p)) for p in pyramid])
        for outputs, shared in ((4, head(4, 0)), (classes, head(classes, -4.6)))
    ]
    return keras.Model(image, layers.Concatenate()(parts))


def _loss(anchors: np.ndarray, truth: Any, outputs: Any) -> Any:
    from keras import ops

    def area(low: Any, high: Any) -> Any:
        sides = ops.maximum(high - low, 0.0)
        return sides[..., 0] * sides[..., 1]

    a, b = ops.convert_to_tensor(anchors[None, :, None]), truth[:, None, :, :4]
    shared = area(ops.maximum(a[..., :2], b[..., :2]), ops.minimum(a[..., 2:], b[..., 2:]))
    overlap = shared / (area(a[..., :2], a[..., 2:]) + area(b[..., :2], b[..., 2:]) - shared)
    best, match = ops.max(overlap, -1), ops.argmax(overlap, -1)
    matched = ops.take_along_axis(truth, match[..., None], axis=1)
    is_object = ops.cast(best >= 0.5, "float32")
    counts = ops.cast((best >= 0.5) | (best < 0.4), "float32")

    sizes = np.tile(anchors[:, 2:] - anchors[:, :2], 2)
    error = ops.abs((matched[..., :4] - anchors) / sizes - outputs[..., :4])
    box_loss = ops.sum(ops.where(error < 1, 0.5 * error**2, error - 0.5), -1)

    logits = outputs[..., 4:]
    wanted = (
        ops.one_hot(ops.cast(matched[..., 4], "int32"), logits.shape[-1]) * is_object[..., None]
    )
    missed = ops.abs(wanted - ops.sigmoid(logits))
    entropy = ops.binary_crossentropy(wanted, logits, from_logits=True)
    focal_loss = ops.sum((0.75 - 0.5 * wanted) * missed**2 * entropy, -1)
    total = ops.sum(box_loss * is_object + focal_loss * counts, -1)
    return total / ops.maximum(ops.sum(is_object, -1), 1.0)
