"""Slices and updates at offsets that move: one plan, fused, and in place."""

import random

import numpy as np
import pytest
import tensorflow as tf
from keras import ops

from .observe import CLUSTER, DEVICE, checked, counted, normal

SLICES = {
    "slice": lambda x, i: tf.slice(x, [0, i, 1], [-1, 2, 3]),
    "index": lambda x, i: x[:, i],
    "range": lambda x, i: x[1, i : i + 2, None],
    "from the end": lambda x, i: x[..., -1 - i % 4],
}


@pytest.mark.parametrize("name", SLICES)
def test_a_moving_slice_is_fused_and_has_one_plan(name):
    def step(x, i):
        return tf.tanh(SLICES[name](x * 2 + 1, i + 1)) * 2

    x = normal(3, 9, 4)
    seen = checked(lambda: step, x, np.int32(4))
    assert (seen.ops[CLUSTER], seen.ops["Slice"], seen.ops["StridedSlice"]) == (1, 0, 0)
    with tf.device(DEVICE):
        function = tf.function(step, autograph=False)
        function(x, tf.constant(0))
        for i in range(1, 7):
            got, counters = counted(function, x, tf.constant(i))
            # Python's rules for a subscript take a small kernel of their own.
            assert (counters["plans"], counters["launches"]) == (0, 1 + (name != "slice"))
            with tf.device("/CPU:0"):
                np.testing.assert_allclose(got, step(tf.constant(x), i), atol=1e-5)


@pytest.mark.parametrize("name", ["slice", "index"])
def test_an_offset_out_of_range_raises_as_on_the_cpu(name):
    function = tf.function(lambda x, i: SLICES[name](x * 2 + 1, i) * 2, autograph=False)
    with tf.device(DEVICE):
        function(normal(3, 9, 4), tf.constant(1))
        for i in 9, -10, 2**31 - 1, -(2**31):
            with pytest.raises(tf.errors.InvalidArgumentError, match=r"Expected|out of bounds"):
                function(normal(3, 9, 4), tf.constant(i))


def test_a_condition_guards_an_offset():
    @tf.function
    def step(x, n):
        n = n * 2
        return tf.cond(
            tf.reduce_sum(x * x) * tf.cast(n, "float32") > 0,
            lambda: x[4 // n] * 2,
            lambda: x[0] + 1,
        )

    x = normal(9)
    with tf.device(DEVICE):
        got = [step(x, tf.constant(n)) for n in (1, 0, 2, 0, 1)]
    np.testing.assert_allclose(got, [x[2] * 2, x[0] + 1, x[1] * 2, x[0] + 1, x[2] * 2], rtol=1e-6)


def test_random_subscripts_agree_with_numpy():
    rng, x = random.Random(0), normal(5, 6)
    bound = lambda: rng.choice([None, *range(-8, 8)])
    terms = [lambda: slice(bound(), bound()), lambda: rng.randrange(-5, 5)]
    with tf.device(DEVICE):
        tensor = tf.identity(x)
        for _ in range(60):
            subscript = [rng.choice(terms)() for _ in range(rng.randint(1, 2))]
            subscript.insert(rng.randint(0, 2), rng.choice([None, ...]))
            np.testing.assert_array_equal(
                tensor[tuple(subscript)], x[tuple(subscript)], strict=True
            )


def peak_above_start(function, *arguments):
    """In MiB, once the plans exist."""
    function(*arguments)
    tf.config.experimental.reset_memory_stats("OPENCL:0")
    before = tf.config.experimental.get_memory_info("OPENCL:0")["current"]
    function(*arguments)
    return (tf.config.experimental.get_memory_info("OPENCL:0")["peak"] - before) / 2**20


def decoding(batch):
    """The cache has 2 MiB, and is taken apart and stacked as in KerasHub."""

    def decode(x, steps):
        def body(i, x, cache):
            layers = []
            for layer in range(2):
                keys = ops.slice_update(cache[:, layer][:, 0], [0, i, 0], x)
                values = ops.slice_update(cache[:, layer][:, 1], [0, i, 0], x * 2)
                values = ops.slice_update(values, [0, i // 2, 0], x - 1)
                x = tf.tanh(x + tf.reduce_sum(keys * values, 1, keepdims=True))
                layers.append(tf.stack([keys, values], 1))
            return i + 1, x, tf.stack(layers, 1)

        cache = tf.zeros((batch, 2, 2, 2048 // batch, 64))
        return tf.while_loop(lambda i, *_: i < steps, body, (0, x, cache))[1:]

    return decode


@pytest.mark.parametrize("batch", [1, 2])
def test_a_cache_is_updated_in_place(batch):
    arguments = normal(batch, 1, 64), np.int32(4)
    checked(lambda: decoding(batch), *arguments)
    with tf.device(DEVICE):
        function = tf.function(decoding(batch), autograph=False)
        before = tf.config.experimental.get_memory_info("OPENCL:0")["current"]
        assert 2 <= peak_above_start(function, *map(tf.constant, arguments)) < 2.5
        assert tf.config.experimental.get_memory_info("OPENCL:0")["current"] - before < 2**20


@pytest.mark.parametrize(
    "change",
    [
        lambda x, i: ops.slice_update(x, [i, 3], x[:2, :5] + 1),
        lambda x, i: tf.tensor_scatter_nd_add(x, [[i]], x[:1] * 2),
        lambda x, i: tf.concat([x[:511], x[:1] + tf.cast(i, "float32")], 0),
    ],
)
def test_a_tensor_that_others_hold_is_left_alone(change):
    def step(x, i):
        once = change(x, i)
        return once, change(once, i + 1), change(x, i + 2), x[::-1] + 1

    x = normal(512, 256)
    checked(lambda: step, x, np.int32(1))
    with tf.device(DEVICE):
        held = tf.identity(x)
        change(held, 1)
        np.testing.assert_array_equal(held + 0, x)


def test_a_cache_in_a_variable_is_updated_in_place():
    def build():
        cache = tf.Variable(normal(512, 256))
        return lambda i: cache.assign(ops.slice_update(cache, [i, 0], cache[i - 1 : i] * 2))[:4] + 1

    checked(build, np.int32(2))


@pytest.mark.parametrize("scattered", [False, True])
def test_a_loop_does_not_copy_the_weights_that_it_reads(scattered):
    with tf.device(DEVICE):
        weights = tf.Variable(normal(1024, 1024) / 32)
        if scattered:  # From then on, TensorFlow's own reads copy.
            weights.sparse_read([0])

        @tf.function
        def decode(x, steps):
            body = lambda i, x: (i + 1, tf.tanh(x @ weights + x[:, i]))
            return tf.while_loop(lambda i, _: i < steps, body, (0, x))

        assert peak_above_start(decode, tf.ones((1, 1024)), tf.constant(3)) < 1
