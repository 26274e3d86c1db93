"""Loops that a cluster takes whole."""

import keras
import numpy as np
import processes
import pytest
import tensorflow as tf

from .observe import CLUSTER, checked, normal

STEPS = 40


def any_length(function):
    """Hides the second axis of each argument from the graph."""

    def call(*arguments):
        shapes = [[None, None, *x.shape[2:]] for x in arguments]
        return function(*map(tf.compat.v1.placeholder_with_default, arguments, shapes))

    return call


def with_gradients(function, variables=()):
    def step(*arguments):
        floats = [x for x in arguments if x.dtype.is_floating]
        with tf.GradientTape() as tape:
            tape.watch(floats)
            results = tf.nest.flatten(function(*arguments))
            loss = tf.add_n([tf.reduce_sum(tf.sin(tf.cast(y, tf.float32))) for y in results])
        gradients = tape.gradient(loss, [*floats, *variables], unconnected_gradients="zero")
        return results, [tf.convert_to_tensor(g) for g in gradients]

    return step


def assert_recorded_once(build, *arrays, tolerance=2e-4, most_launches=5 * STEPS):
    seen = checked(build, *arrays, tolerance=tolerance)
    assert seen.ops["Enter"] == seen.ops["_OpenclLoop"] == 0 and seen.ops[CLUSTER] > 0
    assert seen.counters["launches"] <= most_launches
    return seen


class NormalisedCell(keras.layers.Layer):
    """A user's cell, with sums along its rows and two products in turn."""

    state_size = output_size = 8

    def __init__(self):
        super().__init__()
        self.inner, self.outer = keras.layers.Dense(12, "tanh"), keras.layers.Dense(8)
        self.norm = keras.layers.LayerNormalization()

    def build(self, shape):
        self.inner.build((None, shape[-1] + 8))
        self.outer.build((None, 12))
        self.norm.build((None, 8))

    def call(self, x, states):
        h = self.outer(self.inner(tf.concat([x, states[0]], 1)))
        h = 0.5 * states[0] + 0.1 * tf.nn.softmax(h) * self.norm(h)
        return h, [h]


PLAIN = {"recurrent_initializer": "glorot_uniform"}
LAYERS = {
    "lstm": lambda: keras.layers.LSTM(8, **PLAIN),
    "gru": lambda: keras.layers.GRU(6, return_sequences=True, return_state=True, **PLAIN),
    "both_ways": lambda: keras.layers.Bidirectional(
        keras.layers.GRU(4, reset_after=False, **PLAIN)
    ),
    "odd": lambda: keras.layers.SimpleRNN(3, return_sequences=True, go_backwards=True, **PLAIN),
    "own_cell": lambda: keras.layers.RNN(NormalisedCell(), return_sequences=True),
}


@pytest.mark.parametrize("name", LAYERS)
def test_recurrent_layers(name):
    def build():
        keras.utils.set_random_seed(0)
        layer = LAYERS[name]()
        layer.build((None, None, 5))
        call = any_length(lambda x, mask: layer(x, mask=mask))
        return with_gradients(call, [w.value for w in layer.trainable_weights])

    per_step = {"both_ways": 20, "own_cell": 20}.get(name, 6)
    arrays = normal(3, STEPS, 5), normal(3, STEPS, seed=1) > -0.5
    assert_recorded_once(build, *arrays, most_launches=per_step * STEPS)


def test_convolutions_in_a_cell():
    def build():
        keras.utils.set_random_seed(0)
        layer = keras.layers.ConvLSTM1D(2, 3, padding="same", **PLAIN)
        layer.build((2, None, 5, 3))
        return with_gradients(layer, [w.value for w in layer.trainable_weights])

    assert_recorded_once(build, normal(2, 6, 5, 3))


def scan(x):
    return tf.scan(lambda total, row: tf.tanh(total * 0.5 + row), x, reverse=True)


def rows_that_meet(x):
    step = lambda total, row: tf.tanh(tf.transpose(total) * 0.5 + row - tf.reduce_mean(total))
    return tf.scan(step, x)


def own_matrix_for_each_row(x):
    step = lambda h, row: tf.tanh(tf.einsum("bi,bij->bj", h, x[:4]) * 0.3 + row[0])
    return tf.scan(step, x, x[0])


def subscripts(x):
    body = lambda i, h: (i + 2, tf.tanh(h @ x[0] * 0.3 + x[i] * tf.cast(i % 3, tf.float32)))
    return tf.while_loop(lambda i, _: i < tf.shape(x)[0], body, (1, x[0]))


def neighbours(x):
    rows = tf.TensorArray(tf.float32, STEPS, clear_after_read=False).unstack(x)
    body = lambda i, out: (i + 1, out.write(i, rows.read(i) * rows.read(i + 1) + rows.read(i)))
    start = 0, tf.TensorArray(tf.float32, STEPS - 1, element_shape=x.shape[1:])
    return tf.while_loop(lambda i, _: i < STEPS - 1, body, start)[1].stack()


def swapped_states(x):
    """The first step leaves `a` as it was, and broadcasts `b`."""

    def body(i, a, b, c):
        return i + 1, c, tf.sin(b + x[i]), tf.cos(a + b[0])

    shapes = [tf.TensorShape(s) for s in ([], None, None, None)]
    start = 0, x[0], x[0, :1], x[0]
    return tf.while_loop(lambda i, *_: i < STEPS, body, start, shape_invariants=tuple(shapes))[1:]


@pytest.mark.parametrize(
    "function",
    [scan, rows_that_meet, own_matrix_for_each_row, subscripts, neighbours, swapped_states],
)
def test_loops_as_users_write_them(function):
    arrays = [normal(STEPS, 4, 4)]
    assert_recorded_once(lambda: function, *arrays)
    assert_recorded_once(lambda: with_gradients(function), *arrays, most_launches=8 * STEPS)


def nested(x):
    inner = lambda rows: tf.scan(lambda h, row: tf.tanh(h * row + 0.5), rows, x[0, 0])
    return tf.scan(lambda total, rows: tf.sin(total + inner(rows + total)), x)


def test_a_loop_within_a_loop_and_its_gradients():
    x = normal(3, STEPS, 4)
    assert_recorded_once(lambda: with_gradients(nested), x, most_launches=3 * 6 * STEPS)


@pytest.mark.slow
def test_second_gradients_through_a_loop_within_a_loop():
    second = with_gradients(lambda x: with_gradients(nested)(x)[1])
    checked(lambda: second, normal(2, 5, 4), tolerance=1e-3)


def test_steps_that_share_nothing_are_done_together():
    function = lambda x: tf.map_fn(lambda row: tf.nn.softmax(row @ x[0]), x)
    assert_recorded_once(lambda: with_gradients(function), normal(STEPS, 4, 4), most_launches=STEPS)


def test_a_step_may_read_what_the_last_one_wrote():
    def function(x):
        def body(i, out):
            return i + 1, out.write(i, tf.tanh(out.read(i - 1) + x[i]))

        out = tf.TensorArray(tf.float32, STEPS, clear_after_read=False).write(0, x[0])
        return tf.while_loop(lambda i, _: i < STEPS, body, (1, out))[1].stack()

    assert_recorded_once(lambda: function, normal(STEPS, 4))
    checked(lambda: with_gradients(function), normal(STEPS, 4), tolerance=1e-4)


def test_variables_and_growing_lists_are_carried():
    def build():
        total, calls = tf.Variable(normal(4)), tf.Variable(0, dtype=tf.int64)

        def function(x):
            def body(i, out):
                total.assign_add(tf.sin(x[i] + total))
                calls.assign_add(1)
                return i + 1, out.write(i, total * tf.cast(calls, tf.float32))

            start = 0, tf.TensorArray(tf.float32, 0, dynamic_size=True)
            return (
                tf.while_loop(lambda i, _: i < STEPS, body, start)[1].stack(),
                total + 0,
                calls + 0,
            )

        return function

    assert_recorded_once(build, normal(STEPS, 4), tolerance=1e-3)


@pytest.mark.slow
def test_a_loop_too_long_for_one_launch():
    function = lambda x: tf.scan(lambda total, row: tf.sin(total * 0.5 + row), x)
    checked(lambda: function, normal(40_000, 2))


def test_only_the_steps_that_differ_are_unrolled():
    """The last two slices are cut short."""

    def function(x):
        body = lambda i, h: (i + 1, h * 0.5 + tf.reduce_mean(x[i : i + 3], 0))
        return tf.while_loop(lambda i, _: i < 3000, body, (0, x[0]))

    assert_recorded_once(lambda: function, normal(3000, 4), most_launches=3010)


@pytest.mark.parametrize(
    "goes_on",
    [
        lambda i, j: (i < 50) & (j <= 40),
        lambda i, j: (i < 50) & (2 * i - 30 < 7 - j),
        lambda i, j: (i < 50) & (i * i < 90),
        lambda i, j: (i < 40) & (i * 2**27 >= 0),
    ],
)
def test_steps_are_counted_as_the_cpu_takes_them(goes_on):
    def function(x):
        body = lambda i, j, x: (i + 1, j + 3, x * 0.5 + 1)
        return tf.while_loop(lambda i, j, _: goes_on(i, j), body, (0, -2, x))

    assert_recorded_once(lambda: function, normal(4))


@pytest.mark.parametrize("steps", [0, 1, 3, 4, 5])
def test_few_steps(steps):
    function = any_length(lambda x: tf.foldl(lambda h, row: tf.tanh(h + row), x[0], tf.ones(4)))
    assert_recorded_once(lambda: function, normal(1, steps, 4))


def test_the_number_of_steps_may_come_from_the_data():
    def function(x, lengths):
        steps = tf.cast(tf.reduce_max(lengths), tf.int32)
        rows = tf.TensorArray(tf.float32, STEPS).unstack(x)

        def body(i, h, out):
            h = tf.where(tf.cast(i, tf.float32) < lengths[:, None], tf.tanh(h + rows.read(i)), h)
            return i + 1, h, out.write(i, h)

        start = 0, x[0], tf.TensorArray(tf.float32, steps)
        return tf.while_loop(lambda i, *_: i < steps, body, start)[2].stack()

    x = normal(STEPS, 2, 4)
    assert_recorded_once(lambda: with_gradients(function), x, np.float32([30, 7]))
    compiled = tf.function(function)
    for lengths in np.float32([[9, 3], [4, 20], [0, 0], [2, 9]]):
        with tf.device("/CPU:0"):
            want = compiled(x, lengths)
        np.testing.assert_allclose(compiled(x, lengths), want, atol=1e-5)


def test_an_index_out_of_range_in_a_late_step_is_an_error():
    @tf.function
    def function(x):
        return tf.while_loop(lambda i, _: i < 12, lambda i, h: (i + 1, h * 2 + x[i]), (0, x[0]))

    with pytest.raises(tf.errors.InvalidArgumentError, match="slice index 10 of dimension 0"):
        function(tf.ones((10, 4)))


@pytest.mark.parametrize(
    "policy", ["float32", pytest.param("mixed_float16", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("is_masked", [False, True])
def test_a_cell_too_wide_for_one_kernel(policy, is_masked):
    def build():
        keras.utils.set_random_seed(0)
        layer = keras.layers.LSTM(320, dtype=policy, **PLAIN)
        layer.build((None, None, 2))
        call = lambda x, mask: tf.reduce_mean(layer(x, mask=mask if is_masked else None), 1)
        return with_gradients(call, [w.value for w in layer.trainable_weights[::2]])

    arrays = normal(20, 16, 2), normal(20, 16, seed=1) > -0.5
    assert_recorded_once(build, *arrays, tolerance=2e-4 if policy == "float32" else 5e-3)


@pytest.mark.slow
def test_with_a_gpu_s_kernels(request):
    """Only those run all steps in one launch. The random loops have them by default."""
    processes.rerun_with_gpu_kernels(request)
