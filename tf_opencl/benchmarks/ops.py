"""Single ops as a user calls them: eager TensorFlow on the device, beside eager PyTorch on CUDA.

The arguments are on the device already. A time includes Python, TensorFlow's own dispatch, and all
the ops that a function such as `tf.sort` is made of.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tf_opencl.benchmarks.measure import seconds_per_run, stream

Scale = Callable[[int], int]
Run = Callable[..., Any]
_M = 1 << 20
_TOLERANCE = 1e-3  # Of the error's norm, as a share of the result's. Integers must be equal.


@dataclass(frozen=True)
class Op:
    """Each `Run` takes the library and then the arguments."""

    arguments: Callable[[Scale], Sequence[np.ndarray]]  # Takes the function that scales sizes.
    in_tensorflow: Run
    in_torch: Run
    # What is compared with the CPU's, if not the op's results themselves.
    checked: Run | None = None


def _normal(*shape: int, dtype: str = "float32") -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32).astype(dtype, copy=False)


def _noise(*shape: int) -> np.ndarray:
    """Quicker to make than `_normal`, but its numbers repeat."""
    return stream(0, "float32", math.prod(shape)).reshape(shape)


def _positive(*shape: int) -> np.ndarray:
    """Symmetric positive definite matrices."""
    a = _normal(*shape, shape[-1])
    matrices: np.ndarray = a @ a.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1], dtype=a.dtype)
    return matrices


def _zipf(size: int, limit: int) -> np.ndarray:
    return np.random.default_rng(0).zipf(1.2, size) % limit


def _draw_from_a_seed(tf: Any, x: Any) -> Any:
    tf.random.set_seed(1)
    drawn = tf.random.normal(x.shape)
    tf.random.set_seed(None)  # Under a seed, TensorFlow makes a new kernel for every draw.
    return drawn


OPS = {
    "sort": Op(
        lambda s: [_normal(s(16 * _M))],
        lambda tf, x: tf.sort(x),
        lambda torch, x: torch.sort(x),
    ),
    "argsort": Op(
        lambda s: [_noise(s(16384), 1000)],
        lambda tf, x: tf.argsort(x),
        lambda torch, x: torch.argsort(x, stable=True),
    ),
    "top_k": Op(
        lambda s: [_noise(64, s(50257))],
        lambda tf, x: tf.math.top_k(x, 8),
        lambda torch, x: torch.topk(x, 8),
    ),
    "argmax": Op(
        lambda s: [_noise(s(2048), s(50257))],
        lambda tf, x: tf.argmax(x, 1),
        lambda torch, x: torch.argmax(x, 1),
    ),
    "cumsum": Op(
        lambda s: [_noise(s(64 * _M))],
        lambda tf, x: tf.cumsum(x),
        lambda torch, x: torch.cumsum(x, 0),
        lambda tf, x: tf.cumsum(tf.round(x)),  # The CPU's serial sum would be the less exact.
    ),
    "segment_sum": Op(
        lambda s: [_noise(s(_M), 64), _zipf(s(_M), 100_000)],
        lambda tf, x, ids: tf.math.unsorted_segment_sum(x, ids, 100_000),
        lambda torch, x, ids: x.new_zeros(100_000, 64).index_add_(0, ids, x),
    ),
    "unique": Op(
        lambda s: [_zipf(s(4 * _M), _M)],
        lambda tf, x: tf.unique(x),
        lambda torch, x: torch.unique(x, return_inverse=True),
    ),
    "boolean_mask": Op(
        lambda s: [_noise(s(16 * _M))],
        lambda tf, x: tf.boolean_mask(x, x > 0),
        lambda torch, x: x[x > 0],
    ),
    "random_normal": Op(
        lambda s: [_noise(s(64 * _M))],
        lambda tf, x: tf.random.normal(x.shape),
        lambda torch, x: torch.randn_like(x),
        _draw_from_a_seed,
    ),
    "transpose": Op(
        lambda s: [_noise(s(8192), s(8192))],
        lambda tf, x: tf.transpose(x),
        lambda torch, x: x.t().contiguous(),
    ),
    "rfft": Op(
        lambda s: [_noise(s(16384), 1024)],
        lambda tf, x: tf.signal.rfft(x),
        lambda torch, x: torch.fft.rfft(x),
    ),
    "fft2d": Op(
        lambda s: [_normal(s(3000), s(3000), dtype="complex64")],
        lambda tf, x: tf.signal.fft2d(x),
        lambda torch, x: torch.fft.fft2(x),
    ),
    "matmul_f64": Op(
        lambda s: [_normal(s(4096), s(4096), dtype="float64")],
        lambda tf, x: x @ x,
        lambda torch, x: x @ x,
    ),
    "cholesky": Op(
        lambda s: [_positive(s(2048))],
        lambda tf, a: tf.linalg.cholesky(a),
        lambda torch, a: torch.linalg.cholesky(a),
    ),
    "solve": Op(
        lambda s: [_positive(s(2048)), _normal(s(2048), 64)],
        lambda tf, a, b: tf.linalg.solve(a, b),
        lambda torch, a, b: torch.linalg.solve(a, b),
    ),
    "qr": Op(
        lambda s: [_normal(s(2048), s(512))],
        lambda tf, a: tf.linalg.qr(a),
        lambda torch, a: torch.linalg.qr(a),
    ),
    "eigh": Op(
        lambda s: [_positive(s(512))],
        lambda tf, a: tf.linalg.eigh(a),
        lambda torch, a: torch.linalg.eigh(a),
        lambda tf, a: tf.linalg.eigh(a)[0],  # The vectors' signs are free.
    ),
    "svd": Op(
        lambda s: [_normal(s(512), s(512))],
        lambda tf, a: tf.linalg.svd(a),
        lambda torch, a: torch.linalg.svd(a, full_matrices=False),
        lambda tf, a: tf.linalg.svd(a)[0],
    ),
    "batched_inverse": Op(
        lambda s: [_positive(s(16384), 16)],
        lambda tf, a: tf.linalg.inv(a),
        lambda torch, a: torch.linalg.inv(a),
    ),
}


def measure(op: Op, index: int, torch: Any, full_size: bool, budget: float) -> dict[str, Any]:
    """Gives our time, whether the result is the CPU's, and CUDA's time if there is `torch`."""
    import tensorflow as tf

    arrays = op.arguments(lambda size: size if full_size else 4 * math.isqrt(size))
    checked = op.checked or op.in_tensorflow
    with tf.device("/CPU:0"):
        expected = tf.nest.flatten(checked(tf, *map(tf.constant, arrays)))
    with tf.device(f"/OPENCL:{index}"):
        inputs = [tf.identity(array) for array in arrays]
        right = all(map(_agrees, tf.nest.flatten(checked(tf, *inputs)), expected))
        run = functools.partial(op.in_tensorflow, tf, *inputs)
        seconds = seconds_each(run, tf.test.experimental.sync_devices, budget)
    row = {"shapes": [array.shape for array in arrays], "seconds": seconds, "right": right}
    if torch:
        run = functools.partial(op.in_torch, torch, *(torch.from_numpy(a).cuda() for a in arrays))
        row["cuda_seconds"] = seconds_each(run, torch.cuda.synchronize, budget)
    return row


def _agrees(result: Any, expected: Any) -> bool:
    got, want = result.numpy(), expected.numpy()
    if got.shape != want.shape or want.dtype.kind in "biu":
        return np.array_equal(got, want)
    return bool(np.linalg.norm(got - want) <= _TOLERANCE * np.linalg.norm(want))


def seconds_each(run: Callable[[], object], wait: Callable[[], None], budget: float) -> float:
    def run_and_wait(times: int) -> None:
        for _ in range(times):
            run()
        wait()

    return seconds_per_run(run_and_wait, budget)
