"""Reductions that the compiler splits or rewrites keep their answers on awkward numbers."""

import numpy as np
import processes
import pytest
import tensorflow as tf

from tf_opencl import _native

# Long enough to be split on a CPU and on a GPU: down columns, along rows, and over axes apart.
LAYOUTS = [((16_384, 2), (0,)), ((8192, 8), (0,)), ((2, 32_768), (1,)), ((2, 2048, 3, 4), (1, 3))]


def normal(shape, dtype=np.float32):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def on_device(function):
    traced = tf.function(function, autograph=False)

    def call(*arrays):
        with tf.device("OPENCL:0"):
            return tf.nest.map_structure(np.asarray, traced(*map(tf.identity, arrays)))

    return call


def with_values(x, axis, positions, values):
    x = x.copy()
    np.moveaxis(x, axis, -1)[..., positions] = values
    return x


def places(length):
    """The ends, the likely starts of parts, and many at once."""
    return [[0], [1], [length // 2], [length - 1], [0, length - 1], slice(None, None, 128)]


def check_variances(dtype="float32"):
    for shape, axes in LAYOUTS:

        @on_device
        def moments(x, axes=axes):
            mean = tf.reduce_mean(x, axes, keepdims=True)
            variance = tf.reduce_mean(tf.square(x - mean), axes, keepdims=True)
            return mean, variance, tf.reduce_sum(x - mean, axes, keepdims=True)

        for positions in places(shape[axes[0]]):
            for level, outlier in (0, 1e3), (0, 1e18), (1e4, 0), (1e4, 1e4 + 300):
                x = with_values(level + normal(shape, dtype), axes[0], positions, outlier)
                mean, variance, residue = moments(x)
                deviations = x.astype(np.longdouble) - mean
                expected = np.square(deviations).mean(axes, keepdims=True)
                eps, case = np.finfo(dtype).eps, str((shape, positions, level, outlier))
                np.testing.assert_allclose(variance, expected, rtol=100 * eps, err_msg=case)
                error = residue - deviations.sum(axes, keepdims=True)
                assert np.all(abs(error) <= 20 * eps * abs(x).sum(axes, keepdims=True)), case
        for position in 0, 77:
            for value in np.inf, np.nan, np.finfo(dtype).max / 8:
                x = with_values(normal(shape, dtype), axes[0], position, value)
                expected = np.inf if np.isfinite(value) else np.nan
                np.testing.assert_array_equal(moments(x)[1], expected, str((position, value)))


def check_products():
    for shape, axes in [((513, 2), (0,)), *LAYOUTS[1:3]]:
        product = on_device(lambda x, axes=axes: tf.reduce_prod(x, axes))
        axis, length = axes[0], shape[axes[0]]
        tens, ones = np.full(shape, 10, np.float32), np.ones(shape, np.float32)
        for positions in places(length):
            np.testing.assert_array_equal(product(with_values(tens, axis, positions, 0)), 0)
            np.testing.assert_array_equal(
                product(with_values(tens, axis, positions, np.nan)), np.nan
            )
        np.testing.assert_array_equal(product(tens), np.inf)
        np.testing.assert_array_equal(product(1 / tens), 0)
        np.testing.assert_array_equal(
            product(with_values(ones, axis, [0, -1], [np.inf, 0])), np.nan
        )
        # Every other factor alone would overflow.
        turns = np.tile(np.float32([2.0**100, -(2.0**-100)]), 256)
        np.testing.assert_array_equal(product(with_values(ones, axis, slice(512), turns)), 1)
        x = 1 + normal(shape) / 100
        np.testing.assert_allclose(product(x), x.prod(axes, np.float64), rtol=1e-4)


def check_extremes_and_sums():
    reductions = (tf.reduce_max, np.max), (tf.reduce_min, np.min), (tf.reduce_sum, np.sum)
    for shape, axes in [((4099, 2), (0,)), LAYOUTS[2]]:
        reduce = on_device(lambda x, axes=axes: [ours(x, axes) for ours, _ in reductions])
        for positions in places(shape[axes[0]]):
            for value in np.nan, np.inf, -np.inf, 1e30:
                x = with_values(3 + normal(shape), axes[0], positions, value)
                for got, (_, reference) in zip(reduce(x), reductions, strict=True):
                    np.testing.assert_allclose(got, reference(np.float64(x), axes), rtol=1e-6)


def check_long_matrix_products():
    multiply = on_device(lambda a, b: tf.matmul(a, b, transpose_a=True))
    a = b = 1 + normal((70_001, 12)) / 8
    for position in 0, 35_000, 70_000:
        for value in 1e30, np.inf, np.nan:
            spoilt = a.copy()
            spoilt[position, 3] = value
            np.testing.assert_allclose(multiply(spoilt, b), np.float64(spoilt).T @ b, rtol=1e-3)


def check_sums_of_scaled_sums():
    def sums(t, f):
        scaled = f * tf.reduce_sum(t, 1)
        return tf.reduce_sum(scaled, 0), tf.reduce_sum(t * t, (0, 1))

    merged = on_device(sums)
    f = 1 + normal((3, 8)) / 8
    for value in 0, 1e15, np.inf, np.nan:
        t = with_values(3 + normal((3, 4096, 8)), 1, 0, value)
        expected = (f * np.float64(t).sum(1)).sum(0)
        np.testing.assert_allclose(merged(t, f)[0], expected, rtol=2e-6)


CHECKS = [
    check_variances,
    check_products,
    check_extremes_and_sums,
    check_long_matrix_products,
    check_sums_of_scaled_sums,
]


@pytest.mark.parametrize("check", CHECKS)
def test_awkward_numbers(check):
    check()


@pytest.mark.slow
@pytest.mark.skipif(not _native.devices()[0].has_fp64, reason="the device has no float64")
def test_variances_in_float64():
    check_variances("float64")


def check_small_statistics():
    """Sizes for which a GPU's work-groups get narrower, with one lane and with four."""
    for shape in (49, 70), (390, 12), (1500, 200):

        @on_device
        def scaled(x):
            mean, variance = tf.nn.moments(x, [0])
            return tf.sigmoid(mean / tf.sqrt(variance)) / (1 + variance)

        x = normal(shape) + np.linspace(-3, 3, shape[1], dtype=np.float32)
        mean, variance = x.mean(0, np.float64), x.var(0, np.float64)
        expected = 1 / (1 + np.exp(-mean / np.sqrt(variance))) / (1 + variance)
        np.testing.assert_allclose(scaled(x), expected, rtol=1e-5)


def check_teams():
    check_small_statistics()
    check_variances()
    check_products()


@pytest.mark.skipif(_native.devices()[0].is_gpu, reason="the tests above ran in that form")
def test_the_form_for_gpus():
    processes.run(check_teams, TF_OPENCL_DEVICE_CLASS="gpu")
