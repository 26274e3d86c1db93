"""The computations that `tf-opencl verify` compares with the CPU's.

A check takes a device's index. It returns a line on what it found, or raises.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from tf_opencl import _native
from tf_opencl.fallback_log import fallbacks

_TOLERANCE = 1e-4


def _normal(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def _copy(index: int) -> str:
    data = _normal(2**20 + 3)
    before = _native.counters(index)
    with tf.device(f"/OPENCL:{index}"):
        back = tf.identity(data).numpy()
    after = _native.counters(index)
    if any(
        after[way] - before[way] < data.nbytes for way in ("uploaded_bytes", "downloaded_bytes")
    ):
        raise RuntimeError("the data did not pass through the device")
    if not np.array_equal(back, data):
        raise RuntimeError("the data came back changed")
    return f"{data.nbytes / 2**20:.0f} MiB there and back"


def _compare(function: Callable[..., Any], inputs: Sequence[np.ndarray], index: int) -> str:
    def run() -> list[np.ndarray]:
        outputs = function(*map(tf.identity, inputs))
        return [np.asarray(output) for output in tf.nest.flatten(outputs)]

    tf.config.experimental.enable_tensor_float_32_execution(False)
    with tf.device("/CPU:0"):
        expected = run()
    launches = _native.counters(index)["launches"]
    with tf.device(f"/OPENCL:{index}"), fallbacks(strict=True):
        results = run()
    if _native.counters(index)["launches"] == launches:
        raise RuntimeError("no kernel was launched")
    error = float(np.max([_error(a, b) for a, b in zip(results, expected, strict=True)]))
    if not error <= _TOLERANCE:
        raise RuntimeError(f"off the CPU's answer by {error:.1e}, where {_TOLERANCE} is allowed")
    return f"within {error:.0e} of the CPU" if error else "equal to the CPU"


def _error(result: np.ndarray, expected: np.ndarray) -> float:
    """The largest difference, relative to the largest expected value."""
    if (result.shape, result.dtype) != (expected.shape, expected.dtype):
        return np.inf
    exact = expected.astype(np.complex128)
    return float(np.abs(result - exact).max() / np.abs(exact).max())


def _gradient(x: Any, w: Any) -> Any:
    with tf.GradientTape() as tape:
        tape.watch((x, w))
        loss = tf.reduce_sum(tf.tanh(x @ w) ** 2)
    return tape.gradient(loss, (x, w))


def _train(images: Any) -> Any:
    import keras

    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input(images.shape[1:]),
            layers.Conv2D(4, 3, activation="tanh"),
            layers.AveragePooling2D(2),
            layers.Flatten(),
            layers.Dense(2),
        ]
    )
    model.set_weights([0.1 * _normal(*weight.shape, seed=1) for weight in model.weights])
    model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    labels = (images.numpy().mean(axis=(1, 2, 3)) > 0).astype(np.int64)
    fitted = model.fit(images.numpy(), labels, batch_size=16, epochs=5, shuffle=False, verbose=0)
    losses = fitted.history["loss"]
    if not losses[-1] < losses[0]:
        raise RuntimeError(f"the loss does not fall: {losses}")
    return np.array(losses), model.get_weights()


def _against_cpu(function: Callable[..., Any], *shapes: tuple[int, ...]) -> Callable[[int], str]:
    inputs = [_normal(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    return partial(_compare, function, inputs)


_MATRIX, _IMAGES = (67, 45), (2, 13, 11, 3)
_ROWS = np.array([3, 0, 3, 66])

CHECKS: dict[str, Callable[[int], str]] = {
    "copy": _copy,
    "element-wise": _against_cpu(lambda x, y: tf.exp(x) * y, _MATRIX, (45,)),
    "reductions": _against_cpu(lambda x: (tf.reduce_sum(x, 0), tf.argmax(x, 1)), (300, 517)),
    "products": _against_cpu(tf.matmul, (130, 257), (257, 70)),
    "convolution": _against_cpu(lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), _IMAGES, (3, 3, 3, 8)),
    "pooling": _against_cpu(lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"), _IMAGES),
    "softmax": _against_cpu(tf.nn.softmax, _MATRIX),
    "arrays": _against_cpu(lambda x: tf.concat([tf.transpose(x)] * 2, 1), _MATRIX),
    "gather": _against_cpu(lambda x: tf.gather(x, _ROWS), _MATRIX),
    "scatter": _against_cpu(lambda x: tf.math.unsorted_segment_sum(x, _ROWS, 67), (4, 45)),
    "sort and scan": _against_cpu(lambda x: (tf.math.top_k(x, 5), tf.cumsum(x, 1)), _MATRIX),
    "random": _against_cpu(lambda: tf.random.stateless_normal([1000], [1, 2])),
    "images": _against_cpu(lambda x: tf.image.resize(x, (20, 7)), _IMAGES),
    "linear algebra": _against_cpu(
        lambda x: tf.linalg.cholesky(tf.matmul(x, x, transpose_b=True)), (9, 45)
    ),
    "FFT": _against_cpu(tf.signal.rfft, (3, 60)),
    "gradient": _against_cpu(_gradient, _MATRIX, (45, 9)),
    "training": _against_cpu(_train, (64, 10, 10, 1)),
}
