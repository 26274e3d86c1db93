"""Casts to and from float8 and int4 give the CPU's bits."""

import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, must_launch, strictly_on

import tf_opencl

types = tf.dtypes.experimental
FLOAT8S = (types.float8_e4m3fn, types.float8_e5m2)
NIBBLES = (types.int4, types.uint4)


def sample(dtype):
    """Every value of a narrow type. For floats, every tie of float8 and both its neighbours."""
    numpy_type = dtype.as_numpy_dtype
    if dtype in FLOAT8S + NIBBLES:
        return np.arange(256 if dtype in FLOAT8S else 16, dtype="uint8").view(numpy_type)
    if dtype.is_integer:
        return np.arange(-40, 40).astype(numpy_type)
    grid = np.arange(0, 1 << 16, 1 << 5, dtype="uint16").view("float16").astype(float)
    with np.errstate(all="ignore"):
        scales = [1, 1 - 1e-12, 1 + 1e-12, 1 - 1e-7, 1 + 2e-7, 1e-9, 1e30]
        return np.outer(scales, grid).astype(numpy_type)


def pairs(narrows, usual, others):
    for narrow in narrows:
        for other in (usual, *others, *narrows):
            marks = [] if other is usual else [pytest.mark.slow]
            for pair in [(narrow, other), (other, narrow)][: 1 if other in narrows else 2]:
                if pair[0] != pair[1]:
                    yield pytest.param(*pair, id=f"{pair[0].name}-{pair[1].name}", marks=marks)


def assert_casts_as_the_cpu(x, to, truncate=False):
    with tf.device("/CPU:0"):
        x = tf.constant(x)
        want = tf.raw_ops.Cast(x=x, DstT=to, Truncate=truncate).numpy()
    with strictly_on(DEVICE), must_launch():
        got = tf.raw_ops.Cast(x=x, DstT=to, Truncate=truncate).numpy()
    assert got.dtype == want.dtype
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(got.astype(float), want.astype(float))
        is_number = ~np.isnan(want.astype(float))
    assert got[is_number].tobytes() == want[is_number].tobytes()


@pytest.mark.parametrize(
    ("source", "to"),
    [
        *pairs(FLOAT8S, tf.float32, (tf.float64, tf.float16, tf.bfloat16)),
        *pairs(NIBBLES, tf.int8, (tf.int32, tf.int64, tf.uint8, tf.uint16)),
    ],
)
def test_a_pair(source, to):
    assert_casts_as_the_cpu(sample(source), to)


@pytest.mark.slow
@pytest.mark.parametrize("source", [tf.float16, tf.bfloat16, tf.float32, tf.float64, FLOAT8S[0]])
def test_truncation(source):
    assert_casts_as_the_cpu(sample(source), types.float8_e5m2, truncate=True)


@pytest.mark.parametrize("to", [tf.int32, tf.bool])
def test_float8_also_becomes_a_whole_number(to):
    assert_casts_as_the_cpu(np.array([0, -2.5, 0.25, 96]).astype(FLOAT8S[0].as_numpy_dtype), to)


def test_a_cluster_takes_and_gives_narrow_tensors():
    @tf.function
    def requantize(x):
        halved = tf.cast(tf.cast(x, tf.float32) / 2, types.float8_e5m2)
        return halved, tf.cast(halved, tf.float32) + 1

    x = sample(types.float8_e4m3fn)[:120]
    with tf.device("/CPU:0"):
        want = requantize(x)
    with tf_opencl.fallbacks(strict=True):
        got = requantize(x)
    for g, w in zip(got, want, strict=True):
        assert g.dtype == w.dtype and g.numpy().tobytes() == w.numpy().tobytes()
