"""What the graph compiler costs and gains: python -m tf_opencl.benchmarks.fusion [PART ...]

bandwidth  Fused kernels' bytes a second, as a share of a plain copy's.
overhead   A tiny eager op, beside the CPU device, and a shape not seen before.
memory     The peak of a ResNet-50 step. Run it again with TF_OPENCL_FUSION=0 to compare.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_opencl import profiling
from tf_opencl.benchmarks.race import images, work

DEVICE = "/OPENCL:0"


def _device_seconds(function: Callable[[Any], Any], x: Any, repeats: int = 10) -> float:
    function(x)
    with profiling.profile() as profile:
        for _ in range(repeats):
            function(x)
    return profile.device_seconds / repeats


def bandwidth(rows: int) -> None:
    x = tf.random.normal([rows, 1024])
    layer_norm, batch_norm = keras.layers.LayerNormalization(), keras.layers.BatchNormalization()
    # Each with the number of times that it has to read or write the tensor.
    cases: dict[str, tuple[Callable[[Any], Any], int]] = {
        "element-wise chain": (lambda x: tf.nn.relu(x * x[0] + 1) * tf.sigmoid(x), 2),
        "softmax": (tf.nn.softmax, 2),
        "layer normalisation": (layer_norm, 2),
        "batch normalisation": (lambda x: batch_norm(x, training=True), 3),
    }
    # TensorFlow shares a tensor rather than copy it, so this copy flips the signs.
    copy = _device_seconds(tf.negative, x) / 2
    print(f"{'copy':22}{rows * 4096 / copy / 1e9:6.0f} GB/s")
    for name, (function, passes) in cases.items():
        seconds = _device_seconds(tf.function(function, autograph=False), x) / passes
        print(f"{name:22}{copy / seconds:6.2f} of a copy's speed")


def _seconds(function: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def _eager_seconds(device: str, count: int = 2000) -> float:
    def chain(x: Any) -> None:
        for _ in range(count):
            x = tf.add(x, x)
        x.numpy()

    with tf.device(device):
        return min(_seconds(chain, tf.zeros([4])) for _ in range(3)) / count


def overhead(_: int) -> None:
    ours, theirs = _eager_seconds(DEVICE), _eager_seconds("/CPU:0")
    print(f"a tiny eager op takes {ours * 1e6:.0f} µs, {ours / theirs:.2f} of the CPU device's")

    def softmax(x: Any) -> None:
        tf.nn.softmax(x).numpy()

    inputs = [tf.identity(np.ones((size, 101), np.float32)) for size in range(20, 80)]
    extra = statistics.median(_seconds(softmax, x) - _seconds(softmax, x) for x in inputs)
    print(f"a new shape costs {extra * 1e3:.2f} ms more")


def memory(_: int) -> None:
    model, x = images.application("ResNet50"), work.pixels(64, 224, 224, 3)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.SGD(1e-3, 0.9), loss)
    model.fit(x, np.arange(len(x)), batch_size=len(x), epochs=2, verbose=0)
    peak = tf.config.experimental.get_memory_info(DEVICE.lstrip("/"))["peak"]
    print(f"a ResNet-50 step peaks at {peak / 2**20:.0f} MiB")


def main() -> None:
    parts = {part.__name__: part for part in (bandwidth, overhead, memory)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts, metavar="PART")
    parser.add_argument("--rows", type=int, default=65536, help="of 1,024 floats, for bandwidth")
    arguments = parser.parse_args()
    with tf.device(DEVICE):
        for name in arguments.parts:
            parts[name](arguments.rows)


if __name__ == "__main__":
    main()
