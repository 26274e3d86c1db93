"""Scans that are split give what the CPU's serial ones do, also at the ends of a type's range."""

import functools

import numpy as np
import pytest
import tensorflow as tf

from .forms import in_other_forms, on_both

LENGTH = 33_000  # Several blocks, the last of which is partly filled.
PLACES = (0, 505, 3835, 7670)  # Just before the ends of runs, tiles and blocks.
HUGE, INF, NAN = 2.0**127, np.inf, np.nan

# What is put into a line of ones or zeros, and what fills the rest of the line.
PRODUCTS = [
    ([0], 8),
    ([-INF], -0.125),
    ([2.0**-120, *[1] * 20, *[2.0**110] * 2, *[2.0**-50] * 2], -1),
    ([2.0**120, *[1] * 20, *[2.0**-110] * 2, *[2.0**50] * 2], 1),
    ([0.5] * 300 + [2] * 300, -1),
    ([2] * 300 + [0.5] * 900, 1),
    ([0.5] * 300 + [1] * 9000 + [INF], 1),
    ([2] * 300 + [1] * 9000 + [0], 1),
    ([NAN], 0),
]
SUMS = [
    ([-HUGE, *[0] * 20, HUGE, HUGE, -HUGE], 0),
    ([HUGE, HUGE, -HUGE, -HUGE], 1),
    ([INF], -HUGE),
    ([HUGE, HUGE, *[0] * 9000, -INF], 1),
    ([NAN], 1),
]
LOG_SUMS = [([1e30], 0), ([INF], 1), ([INF, *[0] * 9000, INF], 1)]
SCANS = {
    "product": (tf.math.cumprod, 1, PRODUCTS),
    "sum": (tf.cumsum, 0, SUMS),
    "log-sum-exp": (tf.math.cumulative_logsumexp, -INF, LOG_SUMS),
}


def extreme_lines(name):
    _, identity, cases = SCANS[name]
    for middle, rest in cases:
        for place in PLACES:
            line = np.full(LENGTH, rest, np.float32)
            line[:place] = identity
            line[place : place + len(middle)] = middle
            yield line


def assert_like_the_cpu(scan, x, axis, **options):
    (got,), (want,) = on_both(functools.partial(scan, axis=axis, **options), x)
    # The CPU flushes subnormal numbers.
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-37, err_msg=f"{x.shape} {options}")


@pytest.mark.parametrize("name", SCANS)
def test_extreme_numbers(name):
    scan, lines = SCANS[name][0], np.stack([*extreme_lines(name)])
    for reverse in (False, True):
        x = lines[:, ::-1] if reverse else lines
        options = {"reverse": reverse, "exclusive": reverse}
        assert_like_the_cpu(scan, x, 1, **options)
        assert_like_the_cpu(scan, x.T, 0, **options)
        for line in x:
            assert_like_the_cpu(scan, line, 0, **options)


def test_every_layout():
    rng = np.random.default_rng(0)
    shapes = [(3, 7, 1), (300, 37, 1), (2700, 81, 1), (5, 4000, 1), (2, 300_001, 1), (2, 900, 5)]
    for shape in shapes:
        x = rng.integers(-3, 4, shape)
        assert_like_the_cpu(tf.cumsum, x, 1, exclusive=True)
        assert_like_the_cpu(tf.cumsum, x, 1, reverse=True)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float64", "complex64", "complex128"])
def test_wide_products(dtype):
    factors = [1, -1, 1j, -1j] if "complex" in dtype else [1, -1]
    x = np.random.default_rng(0).choice(factors, LENGTH).astype(dtype)
    assert_like_the_cpu(tf.math.cumprod, x, 0)
    x[3000:6000] *= 2.0**-20
    x[6000:] *= 2.0**20
    assert_like_the_cpu(tf.math.cumprod, x, 0)


@pytest.mark.parametrize("op", [tf.math.unsorted_segment_prod, tf.math.unsorted_segment_sum])
def test_extreme_numbers_in_a_long_segment(op):
    name = "product" if op is tf.math.unsorted_segment_prod else "sum"
    data = np.stack([*extreme_lines(name)], 1)
    (got,), (want,) = on_both(lambda x, ids: op(x, ids, 2), data, np.ones(LENGTH, np.int64))
    # A segment's sum may come back from an overflow, which the docs say.
    comparable = np.isfinite(want) | (name == "product")
    np.testing.assert_array_equal(got[comparable], want[comparable])


def check_in_groups():
    test_extreme_numbers("product")
    test_extreme_numbers("sum")
    test_every_layout()


test_in_work_groups = in_other_forms(check_in_groups)
