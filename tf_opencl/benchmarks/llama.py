"""Decoding with a language model, which has to read all of its weights for each token."""

import gc
import math
from collections.abc import Sequence
from typing import Any

from tf_opencl.benchmarks.measure import seconds_per_run

MODES = {"bfloat16": None, "int8": "int8", "int4": "int4"}
# The vocabulary, width, hidden width, depth, heads, heads of keys, and the length of the cache.
_LLAMA_3B = 128_256, 3072, 8192, 28, 24, 8, 512
_SMALL = 512, 256, 512, 2, 4, 2, 16


def _bytes(shape: Sequence[int], dtype: str) -> int:
    import tensorflow as tf

    return math.prod(shape) * int(tf.as_dtype(dtype).size)


def copy_bandwidth(index: int, full_size: bool) -> float:
    """Bytes read and written each second, by the device's clock."""
    import tensorflow as tf

    from tf_opencl import profiling

    with tf.device(f"/OPENCL:{index}"):
        x, repeats = tf.ones([1 << (26 if full_size else 20)]), 10
        tf.negative(x)  # TensorFlow shares a tensor rather than copy it.
        with profiling.profile() as profile:
            for _ in range(repeats):
                tf.negative(x)
    return 2 * repeats * _bytes(x.shape, "float32") / profile.device_seconds


class Decoding:
    """Greedy decoding of one sequence, compiled and ready to be timed."""

    def __init__(self, mode: str, index: int, full_size: bool) -> None:
        import tensorflow as tf

        from tf_opencl.benchmarks.llama_model import Decoder, Shape

        gc.collect()  # An earlier model must not count towards the peak.
        self.device = f"OPENCL:{index}"
        shape = Shape(*(_LLAMA_3B if full_size else _SMALL))
        self.tokens = shape.length // 4
        with tf.device(self.device):
            self.model = Decoder(shape, "bfloat16", MODES[mode])
        self._generate = tf.function(self.model.generate, autograph=False)
        self.run(1)

    def run(self, times: int) -> None:
        import tensorflow as tf

        with tf.device(self.device):
            for _ in range(times):
                prompt = tf.ones((1, self.model.shape.length), "int32")
                self._generate(prompt, tf.constant(self.tokens)).numpy()

    def measure(self, budget: float) -> dict[str, Any]:
        import tensorflow as tf

        model = self.model
        gc.collect()
        tf.config.experimental.reset_memory_stats(self.device)
        seconds = seconds_per_run(self.run, budget) / self.tokens
        read = sum(_bytes(w.shape, w.dtype) for w in model.weights_read_whole())
        held = read + sum(_bytes(w.shape, w.dtype) for w in model.embedding.weights)
        held += _bytes(model.cache_shape(1), model.dtype)
        peak = tf.config.experimental.get_memory_info(self.device)["peak"]
        return {"seconds": seconds, "bytes_read": read, "bytes_held": held, "peak_bytes": peak}


def cells(rows: dict[str, dict[str, Any]], bandwidth: float) -> list[list[str]]:
    header = ["WEIGHTS", "GB", "MS / TOKEN", "READS / A COPY'S", "SPEED / bfloat16", "PEAK / HELD"]
    plain = rows.get("bfloat16")
    return [header] + [
        [
            mode,
            f"{row['bytes_read'] / 1e9:.3f}",
            f"{row['seconds'] * 1e3:.3f}",
            f"{row['bytes_read'] / row['seconds'] / bandwidth:.2f}",
            f"{plain['seconds'] / row['seconds']:.2f}" if plain else "",
            f"{row['peak_bytes'] / row['bytes_held']:.2f}",
        ]
        for mode, row in rows.items()
    ]
