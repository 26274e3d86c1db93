"""What shares a kernel, and that it computes the same as the ops one by one."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from parity.device import strictly_on

import tf_opencl

from .observe import DEVICE, checked, normal, observe


def with_gradients(make_layer, shape):
    def build():
        layer = make_layer()
        layer.build(shape)

        def step(x, upstream):
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = layer(x, training=True)
            return y, tape.gradient(y, [x, *layer.trainable_weights], upstream)

        return step

    return build


@pytest.mark.parametrize(
    ("layer", "shape", "launches"),
    [
        (keras.layers.Softmax, (30, 64), 1),
        (keras.layers.LayerNormalization, (30, 64), 3),
        (keras.layers.BatchNormalization, (8, 32, 32, 8), 6),
        (lambda: keras.layers.GroupNormalization(2), (2, 6, 6, 8), 3),
    ],
)
def test_normalisation_both_ways(layer, shape, launches):
    arrays = normal(*shape), normal(*shape, seed=1)
    seen = checked(with_gradients(layer, shape), *arrays, tolerance=2e-4)
    assert seen.counters["launches"] <= launches


@pytest.mark.parametrize(("groups", "shape"), [(8, (8, 16, 8, 64)), (1, (4, 9, 7, 6))])
def test_group_normalisation_takes_three_launches_each_way(groups, shape):
    def build(backward):
        layer = keras.layers.GroupNormalization(groups)
        layer.build(shape)
        layer.gamma.assign(normal(shape[-1], seed=2))

        def step(x, mixer):
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = layer(x)
            # A product keeps the two passes apart. One of small integers is exact in TF32 too.
            upstream = tf.sign(y) @ mixer
            sources = [x, *layer.trainable_weights]
            return tape.gradient(y, sources, upstream) if backward else upstream

        return step

    arrays = normal(*shape), normal(shape[-1], shape[-1], seed=1).round()
    forward, both = (
        checked(functools.partial(build, backward), *arrays, tolerance=2e-4).counters["launches"]
        for backward in (False, True)
    )
    assert forward <= 3 + 1
    assert both - forward <= 3


@pytest.mark.parametrize("second", [[0], [2], [3], [0, 2], [2, 3]])
@pytest.mark.parametrize("factor_shape", [(), (3, 1, 4, 6), (6,)])
def test_a_scaled_sum_of_sums_beside_a_sibling(second, factor_shape):
    def step(x, y, factor):
        nested = tf.reduce_sum(tf.reduce_sum(x * y, 1, keepdims=True) * factor, second)
        return nested, tf.reduce_sum(x, [1, *second])

    arrays = normal(3, 5, 4, 6), normal(3, 5, 4, 6, seed=1), normal(3, 1, 4, 6, seed=2)
    checked(lambda: step, *arrays[:2], np.resize(arrays[2], factor_shape))


@pytest.mark.parametrize(("shape", "axes"), [((40_000, 4), (0,)), ((2, 16_384, 3, 4), (1, 3))])
def test_variance_in_one_pass_stays_accurate_far_from_zero(shape, axes):
    x = 1000 + normal(*shape) / 100
    x[(slice(None),) * axes[0] + (0,)] += 1
    seen = observe(lambda: lambda x: tf.nn.moments(x, axes, keepdims=True), x)
    mean, variance = seen.results
    np.testing.assert_allclose(mean, x.mean(axes, np.float64, keepdims=True), rtol=1e-5)
    expected = np.square(x - np.float64(mean)).mean(axes, keepdims=True)
    np.testing.assert_allclose(variance, expected, rtol=1e-3)
    assert seen.counters["launches"] <= 2


def test_bias_activation_residual_and_cast_are_an_epilogue():
    def step(x, w, b):
        return tf.cast(tf.nn.relu(x @ w + b) + x, tf.float16)

    seen = checked(lambda: step, normal(96, 64), normal(64, 64), normal(64), tolerance=2e-3)
    assert seen.counters["launches"] == 1


def test_a_half_that_two_kernels_widen_is_stored_narrow():
    def step(x):
        wide = tf.cast(tf.sin(tf.exp(tf.cos(tf.tanh(x)))), tf.float32)
        return tf.reduce_sum(wide, 0), tf.reduce_max(wide, 1)

    with tf.device(DEVICE):
        x = tf.identity(normal(512, 1024).astype(np.float16))
        function = tf.function(step, autograph=False)
        function(x)
        tf.config.experimental.reset_memory_stats(DEVICE[1:])
        before = tf.config.experimental.get_memory_info(DEVICE[1:])["current"]
        function(x)
    assert tf.config.experimental.get_memory_info(DEVICE[1:])["peak"] - before < 3 * 512 * 1024


def test_updates_of_many_variables_share_launches():
    def build():
        weights = [keras.Variable(normal(3 + i, 5, seed=i)) for i in range(30)]
        optimizer = keras.optimizers.Adam(clipnorm=1.0)
        optimizer.build(weights)

        def step(x):
            optimizer.apply([tf.sin(weight * x) for weight in weights], weights)
            return [weight.value for weight in weights]

        return step

    assert checked(build, np.float32(2)).counters["launches"] <= 8


def test_gradient_of_a_broadcast_matrix_is_one_product():
    def step(a, b):
        return tf.reduce_sum(tf.matmul(a, b, transpose_a=True), axis=0)

    seen = checked(lambda: step, normal(5, 24, 64), normal(5, 24, 96), tolerance=1e-4)
    assert seen.counters["launches"] == 1


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16, tf.int32, tf.uint8, tf.bool])
def test_cast_in_the_middle_of_a_chain_still_rounds(dtype):
    def step(x):
        return tf.cast(tf.cast(tf.abs(x) * 50, dtype), tf.float32) - x

    assert checked(lambda: step, normal(2048), tolerance=0).counters["launches"] == 1


def test_half_arithmetic_overflows_where_it_does_op_by_op():
    def step(x):
        return tf.sqrt(x * x)

    seen = checked(lambda: step, np.array([3, 300, np.nan], np.float16))
    np.testing.assert_array_equal(seen.results[0], [3, np.inf, np.nan])


def test_more_tensors_than_a_kernel_has_arguments():
    pieces = [normal(4, 3, seed=i) for i in range(150)]

    def step(*pieces):
        return tf.add_n(pieces), tf.concat(pieces, 0) * 2, tf.concat(pieces, 1)

    checked(lambda: step, *pieces, tolerance=1e-4)


@pytest.mark.parametrize("widths", [[4] * 12, [1] * 48, [3, 5] * 6, [8] * 6])
def test_large_concatenation_of_costly_pieces(widths):
    def build():
        def step(x, weights):
            with tf.GradientTape() as tape:
                tape.watch([x, weights])
                joined = tf.concat([tf.sin(i * x[:, :n]) ** 3 for i, n in enumerate(widths)], 1)
                y = joined @ weights
            return joined, y, tape.gradient(y, x)

        return step

    with strictly_on(DEVICE):
        checked(build, normal(22_000, 8), normal(48, 2, seed=1) / 48, tolerance=1e-4)


@pytest.mark.parametrize("dtype", [tf.float32, tf.float16, tf.int8, tf.complex64])
@pytest.mark.parametrize("widths", [(8, 16, 8), (8, 4, 12), (3, 5, 8)])
def test_nested_concatenations_are_read_where_their_pieces_lie(widths, dtype):
    def build():
        def step(a, b, c):
            joined = tf.concat([tf.concat([a, b], 1), c], 1)
            tall = tf.concat([joined, tf.concat([c, a, b], 1)], 0)
            return tall + tall, tf.pad(joined[:, 1:], [[1, 0], [0, 1]])

        return step

    pieces = [
        (normal(96, n, seed=i) * 20).astype(dtype.as_numpy_dtype) for i, n in enumerate(widths)
    ]
    assert checked(build, *pieces, tolerance=0).counters["launches"] == 2


def test_moments_of_a_concatenation_take_one_pass_over_it():
    def build():
        return lambda a, b: tf.nn.moments(tf.concat([a, b], 1), [0])

    assert checked(build, normal(1 << 14, 8), normal(1 << 14, 4, seed=1)).counters["launches"] == 2


@pytest.mark.parametrize("dtype", [tf.float32, tf.float16])
def test_flags_divided_by_counts_of_any_kind(dtype):
    counts = np.array([3, -7, 0, np.inf, np.nan, 1e-7], np.float32)

    def build():
        return lambda x, counts: tf.cast(x > 0, dtype) / tf.cast(counts, dtype)

    (got,), (want,) = (
        observe(build, normal(20, 6), counts, device=device).results for device in (DEVICE, "CPU:0")
    )
    np.testing.assert_allclose(got, want, rtol=1e-6)
    np.testing.assert_array_equal(np.signbit(got[:, :2]), np.signbit(want[:, :2]))


def test_loss_over_long_rows_with_impossible_classes():
    logits = normal(6, 5000) * 8
    logits[:, 7] = -np.inf

    def build():
        return lambda x, y: tf.raw_ops.SparseSoftmaxCrossEntropyWithLogits(features=x, labels=y)

    checked(build, logits, np.array([0, 4999, 7, logits[3].argmax(), 8, 8]))
    loss, gradient = observe(build, logits, np.array([1, -1, 5000, 2**32 + 1, 2, 3])).results
    for result in loss, gradient[:, 1]:
        assert np.isnan(result).tolist() == [False, True, True, True, False, False]


def test_an_update_joins_both_averages_that_it_reads():
    def build():
        weights, first, second = (tf.Variable(normal(5000, seed=i) ** 2) for i in range(3))

        def step(a, b):
            return weights.assign_sub(first.assign_add(a) / second.assign_add(b * b))[:4]

        return step

    assert checked(build, normal(5000), normal(5000, seed=1)).counters["launches"] <= 2


def test_long_chain_of_views_is_cut_into_kernels():
    def step(x):
        for _ in range(300):
            x = tf.reshape(tf.transpose(x), [6, 10])
        return x * 2

    assert 1 < checked(lambda: step, normal(6, 10)).counters["launches"] < 30


def test_long_sum_is_accurate():
    x = np.full(1 << 24, 0.1, np.float32)
    with tf.device(DEVICE):
        total = tf.reduce_sum(x)
    np.testing.assert_allclose(total, x.sum(dtype=np.float64), rtol=1e-5)


def test_merged_launches_learn_their_new_addresses_from_one_upload():
    @tf.function(autograph=False)
    def two_kinds(xs):
        return [tf.tanh(x) for x in xs[:8]], [tf.reduce_sum(x) for x in xs[8:]]

    arrays = [np.full(64 * (size + 1), size / 16, np.float32) for size in range(16)]
    first, second = ([tf.identity(sign * array) for array in arrays] for sign in (1, -1))
    two_kinds(first)
    with tf_opencl.profile() as p:
        bent, sums = two_kinds(second)
    assert 2 <= p.launches < 16
    assert [row.count for row in p.rows("kernel") if row.kernel == "upload"] == [1]
    np.testing.assert_allclose(tf.concat(bent, 0), np.tanh(-np.concatenate(arrays[:8])), rtol=1e-5)
    np.testing.assert_array_equal(sums, [-array.sum() for array in arrays[8:]])
