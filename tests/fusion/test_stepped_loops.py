"""Loops whose steps can't be counted beforehand, and that one op repeats."""

import threading

import numpy as np
import pytest
import tensorflow as tf
from keras import ops

from .observe import DEVICE, checked, counted, normal

LOOP = "_OpenclLoop"


def assert_stepped(build, *arrays):
    seen = checked(build, *arrays)
    assert (seen.ops[LOOP], seen.ops["Enter"]) == (1, 0)
    return seen


@pytest.mark.parametrize("limit", [0, 100])
def test_a_loop_that_depends_on_data(limit):
    def function(x):
        return tf.while_loop(lambda y: tf.reduce_sum(y) < limit, lambda y: [y * 2 + 1], [x])

    assert_stepped(lambda: function, np.abs(normal(5)))


def test_a_limit_that_is_an_argument_needs_no_wait_and_no_plan_of_its_own():
    @tf.function
    def function(x, steps):
        return tf.while_loop(
            lambda i, _: i < steps, lambda i, y: (i + 1, y * 0.5 + x[i]), (0, x[0])
        )

    x = normal(30, 4)
    seen = assert_stepped(lambda: function.python_function, x, np.int32(20))
    assert seen.counters["downloaded_bytes"] == 0
    function(x, tf.constant(2))
    assert all(counted(function, x, tf.constant(n))[1]["plans"] == 0 for n in (5, 17))


def test_tokens_stay_on_the_device_and_only_the_condition_comes_back():
    """The tokens come from the host, where TensorFlow would leave a part of the loop."""

    def function(tokens, table):
        def body(i, tokens):
            x = ops.take(table, ops.slice(tokens, [i], [1]), axis=0)
            best = ops.cast(ops.argmax(tf.sin(x * tf.cast(i + 1, tf.float32)), -1), "int32")
            return i + 1, ops.slice_update(tokens, [i + 1], best)

        return ops.while_loop(lambda _, t: ops.all(t >= 0), body, (0, tokens), 20)[1]

    seen = assert_stepped(lambda: function, np.zeros(21, "int32"), normal(7, 7))
    tokens, conditions, of_a_step_ahead = 21 * 4, 21, 1
    assert seen.counters["downloaded_bytes"] <= tokens + conditions + of_a_step_ahead


def test_values_may_swap_grow_and_come_from_variables():
    def build():
        total = tf.Variable(normal(3))

        def body(a, b, old, grown):
            old = total.read_value()
            total.assign_add(a)
            return b, a, old, tf.concat([grown, old], 0)

        def function(a, b):
            def goes_on(a, b, old, grown):
                total.assign(total * 0.5)
                return tf.reduce_sum(grown**2) < 20

            shapes = tuple(tf.TensorShape([None]) for _ in range(4))
            return tf.while_loop(goes_on, body, (a, b, a, b), shapes), total + 0, a

        return function

    assert_stepped(build, normal(3), normal(3, seed=1))


def test_a_cache_that_others_hold_is_left_as_it_was():
    def function(cache, steps):
        body = lambda i, c: (i + 1, ops.slice_update(c, [i, 0], c[i + 1 : i + 2] * 2))
        return tf.while_loop(lambda i, _: i < steps, body, (0, cache))[1], cache + 1

    assert_stepped(lambda: function, normal(512, 256), np.int32(5))


@pytest.mark.parametrize("effect", ["none", "cache", "variable", "error"])
def test_a_step_that_was_launched_too_early_leaves_no_trace(effect):
    """The loop is long enough to run ahead of its condition, and would index beyond `x` next."""
    steps = 300

    def build():
        total = tf.Variable(0.0)

        def function(x, cache):
            def body(i, count, cache):
                if effect == "variable":
                    total.assign_add(1.0)
                row = x[i] if effect == "error" else x[0] + count
                return i + 1, count + 1, ops.slice_update(cache, [i, 0], row[None])

            _, count, cache = tf.while_loop(lambda _, n, c: n < steps, body, (0, 0.0, cache * 2))
            return count, total + count, cache if effect == "cache" else count

        return function

    assert_stepped(build, normal(steps, 256), normal(steps + 9, 256))


def test_a_loop_may_wait_for_another_thread():
    with tf.device(DEVICE):
        flag = tf.Variable(0.0)
        wait = tf.function(lambda: tf.while_loop(lambda _: flag < 1, lambda x: [x * 0.5], [0.0]))
        wait.get_concrete_function()
        threading.Timer(0.5, flag.assign, [1.0]).start()
        assert wait()[0].numpy() == 0


def test_a_session_s_deadline_ends_an_endless_loop():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session, tf.device(DEVICE):
        x = v1.placeholder(tf.float32, [4])
        endless = tf.while_loop(lambda y: tf.reduce_sum(y) < 9, lambda y: [tf.sin(y)], [x])[0] + 1
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(endless, {x: np.ones(4)}, v1.RunOptions(timeout_in_ms=500))
        np.testing.assert_array_equal(session.run(endless, {x: np.full(4, 3)}), 4)


def test_an_error_in_a_late_step_is_reported():
    @tf.function
    def function(x, steps):
        return tf.while_loop(lambda i, _: i < steps, lambda i, h: (i + 1, h * 2 + x[i]), (0, x[0]))

    with pytest.raises(tf.errors.InvalidArgumentError, match="slice index 10 of dimension 0"):
        function(tf.ones((10, 4)), tf.constant(12))
