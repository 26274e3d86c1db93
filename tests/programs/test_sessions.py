"""Programs for TensorFlow 1's sessions, against stock TensorFlow."""

import numpy as np
import tensorflow as tf

from .stock import assert_as_stock

v1 = tf.compat.v1
X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)


def many_fetches():
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2, 3])
        shared = tf.tanh(x) * 3
        ends = [
            tf.identity(y)
            for y in (shared + 1, shared * 100 - 1, tf.reduce_sum(shared * x, 0), tf.exp(x) - x)
        ]
        choices = [[0], [1], [2], [3], [0, 1], [1, 3], [3, 2, 0], [0]]
        return [session.run([ends[i] for i in choice], {x: X}) for choice in choices]


def test_each_fetch_has_its_own_answer():
    assert_as_stock(many_fetches)


def feeds_in_the_middle():
    with tf.Graph().as_default(), v1.Session() as session:
        chain = [v1.placeholder(tf.float32, [2, 3])]
        for i in range(4):
            chain.append(tf.sin(chain[-1]) * (i + 2.0) + 1)
        end = tf.identity(chain[-1])
        return [session.run(end, {fed: X}) for fed in chain]


def test_each_feed_has_its_own_answer():
    assert_as_stock(feeds_in_the_middle)


def growing_graph():
    with tf.Graph().as_default(), v1.Session() as session:
        w = v1.get_variable("w", initializer=X, use_resource=True)
        session.run(w.initializer)
        results = []
        for rate in 0.1, 0.2, 0.3:
            step = v1.train.GradientDescentOptimizer(rate).minimize(tf.reduce_sum(tf.sin(w) * w))
            for _ in range(2):
                session.run(step)
                results.append(session.run(tf.identity(w * 2 + rate)))
        return results


def test_a_graph_that_grows_between_runs():
    assert_as_stock(growing_graph)


def random_stream_across_fetches():
    with tf.Graph().as_default(), v1.Session() as session:
        noise = tf.random.uniform([4], seed=3)
        a, b = tf.identity(noise * 2 + 1), tf.identity(noise * 3 - 1)
        return [session.run(y) for y in (a, b, a, b)]


def test_fetches_share_a_random_ops_stream():
    assert_as_stock(random_stream_across_fetches)


def partial_runs_and_callables():
    with tf.Graph().as_default(), v1.Session() as session:
        x, y = (v1.placeholder(tf.float32, [2, 3]) for _ in range(2))
        first = tf.sin(x) * 2 + 1
        second = tf.tanh(first * y) - 1
        handle = session.partial_run_setup([first, second], [x, y])
        parts = [session.partial_run(handle, *run) for run in ((first, {x: X}), (second, {y: -X}))]
        callables = [session.make_callable(first * n + 1, [x]) for n in (2, 3)]
        return parts, [function(X) for function in callables]


def test_partial_runs_and_callables():
    assert_as_stock(partial_runs_and_callables)


def old_control_flow():
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [2, 3])

            def step(total, row):
                return tf.cond(row[0] > 0, lambda: tf.sin(total) * row, lambda: total * 2 + row)

            y = tf.scan(step, x, tf.ones(3))
            z = tf.while_loop(lambda i, _: i < 3, lambda i, z: (i + 1, tf.tanh(z * y)), (0, x))[1]
            return [session.run(fetch, {x: X}) for fetch in (y, z, tf.gradients(z, x))]
    finally:
        v1.enable_control_flow_v2()


def test_tensorflow_1s_own_control_flow():
    assert_as_stock(old_control_flow)
