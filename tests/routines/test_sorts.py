"""Sorting, selecting and tallying, at a size for each method. NumPy's stable sort is the reference,
since the CPU leaves the place of NaN open."""

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE

from .forms import in_other_forms, on_both

# Rows, their length, and how many of the largest are wanted.
METHODS = {
    "several rows in a tile": (70, 37, 37),
    "one merge": (2, 5000, 5000),
    "merges that keep few": (1, 40_000, 300),
    "radix": (2, 70_001, 70_001),
    "radix, cut short": (1, 140_001, 50_000),
    "selection": (3, 50_257, 8),
    "selection of a selection": (1, 1_200_001, 5000),
}


def keys_of(dtype, shape):
    """Every other key is one of a few, so that ties matter. The rest have any bits at all."""
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    keys = rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    few = [0, 1, 7] if dtype.kind in "iu" else [0.0, -0.0, 1, np.inf, -np.inf]
    keys[:, ::2] = rng.choice(few, keys[:, ::2].shape)
    return keys


def assert_sorts(dtype, method):
    *shape, k = METHODS[method]
    keys = keys_of(dtype, shape)
    with np.errstate(invalid="ignore"):
        numbers = keys if keys.dtype.kind in "iu" else keys.astype(np.float64)
    ranks = np.unique(numbers, return_inverse=True)[1].reshape(shape)
    want = np.argsort(-ranks, kind="stable")[:, :k]
    with tf.device(DEVICE):
        values, indices = tf.math.top_k(keys, k)
    np.testing.assert_array_equal(indices, want, method)
    got, expected = values.numpy(), np.take_along_axis(keys, want, 1)
    with np.errstate(invalid="ignore"):
        is_number = expected == expected
    assert got[is_number].tobytes() == expected[is_number].tobytes(), method


@pytest.mark.parametrize("method", METHODS)
def test_each_method(method):
    assert_sorts(np.float32, method)


@pytest.mark.parametrize(
    "dtype",
    [
        np.int64,
        *(
            pytest.param(dtype, marks=pytest.mark.slow)
            for dtype in (np.float16, ml_dtypes.bfloat16, np.float64, np.int8, np.uint16, np.uint64)
        ),
    ],
)
def test_other_types(dtype):
    for method in ("one merge", "radix", "selection"):
        assert_sorts(dtype, method)


def assert_like_the_cpu(function, *inputs):
    for got, want in zip(*on_both(function, *inputs), strict=True):
        np.testing.assert_array_equal(got, want)


def skewed(size, limit):
    return np.random.default_rng(0).zipf(1.2, size) % limit


def test_where():
    for size in (1, 4096, 4097, 50_000):
        assert_like_the_cpu(tf.where, skewed(size, 3) != 0)
    assert_like_the_cpu(tf.where, skewed(30_000, 900).reshape(20, 30, 50) == 5)


FLOATS = np.float32([0.0, -0.0, np.nan, np.inf, *range(1, 900)])


def test_unique():
    # These keys differ only in their high bits.
    assert_like_the_cpu(tf.unique_with_counts, skewed(30_000, 9000) << 40)
    assert_like_the_cpu(tf.unique_with_counts, np.random.default_rng(0).choice(FLOATS, 5000))


def test_counts():
    for bins in (7, 100_000):
        assert_like_the_cpu(lambda x: tf.math.bincount(x), np.int32(skewed(20_000, bins) * 3))


@pytest.mark.parametrize(("count", "rows"), [(40_000, 300), (40_000, 30_000), (3000, 100_000)])
def test_skewed_segments(count, rows):
    ids = np.where(skewed(count, 50) == 9, -1, skewed(count, rows))
    data = np.random.default_rng(0).integers(-3, 4, (count, 3)).astype(np.float32)
    for op in (tf.math.unsorted_segment_sum, tf.math.unsorted_segment_max):
        assert_like_the_cpu(lambda x, ids, op=op: op(x, ids, rows), data, ids)
    places = np.abs(ids)[:, None]
    for op in (tf.tensor_scatter_nd_sub, tf.tensor_scatter_nd_update):
        assert_like_the_cpu(op, np.ones((rows, 3), np.float32), places, data)
    assert_like_the_cpu(tf.math.segment_sum, data, np.sort(np.abs(ids)))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize(("count", "rows"), [(20_000, 300), (2000, 1500), (2000, 9000)])
def test_sums_of_wide_rows(count, rows, dtype):
    ids = skewed(count, rows)
    data = np.random.default_rng(0).integers(-1, 2, (count, 36)).astype(np.float32)
    data[np.flatnonzero(ids == ids[0])[-1], [1, 12]] = np.nan, np.inf
    want = np.zeros((rows, 36), np.float32)
    np.add.at(want, ids, data)
    with tf.device(DEVICE):
        sums = tf.math.unsorted_segment_sum(data.astype(dtype), ids, rows)
        rest = tf.tensor_scatter_nd_sub(tf.ones_like(sums), ids[:, None], data.astype(dtype))
    for got, exact in (sums, want), (rest, 1 - want):
        np.testing.assert_array_equal(np.float32(got), np.float32(exact.astype(dtype)))


def test_a_long_segment_is_as_exact_as_the_cpus():
    data = np.random.default_rng(0).standard_normal((40_000, 50), np.float32)
    ids = skewed(40_000, 3)
    exact = np.stack([data[ids == row].sum(0, np.float64) for row in range(3)])
    (got,), (want,) = on_both(lambda x, ids: tf.math.unsorted_segment_sum(x, ids, 3), data, ids)
    assert np.linalg.norm(got - exact) <= np.linalg.norm(want - exact)


def test_a_run_that_needs_every_level_of_the_tree():
    ids = np.repeat([0, 1, 2], [70, 1_100_000, 5000])
    data = np.random.default_rng(0).integers(-3, 4, ids.shape).astype(np.float32)
    assert_like_the_cpu(tf.math.segment_sum, data, ids)


def check_in_groups():
    for method in ("several rows in a tile", "one merge", "radix"):
        assert_sorts(np.float32, method)
        assert_sorts(np.int64, method)
    test_where()
    test_unique()
    test_counts()
    test_sums_of_wide_rows(20_000, 300, np.float32)


test_in_work_groups = in_other_forms(check_in_groups)
