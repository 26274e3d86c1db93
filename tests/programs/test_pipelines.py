"""Programs that use `tf.data`, against stock TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

from .stock import assert_as_stock

X = np.random.default_rng(0).standard_normal((10, 4), np.float32)
Dataset = tf.data.Dataset


def augmented():
    def augment(i, x):
        return x * 2 + tf.random.stateless_normal([4], [i, 1])

    data = Dataset.from_tensor_slices(X).enumerate().map(augment, tf.data.AUTOTUNE)
    data = data.filter(lambda x: x[0] > -1).shuffle(4, seed=1).batch(3).prefetch(2)
    return [[tf.reduce_sum(batch * batch, 0) for batch in data] for _ in range(2)]


def map_that_reads_a_changing_variable():
    scale, results = tf.Variable(1.0), []
    data = Dataset.from_tensor_slices(X).map(lambda x: tf.tanh(x * scale) + 1).batch(10)
    for _ in range(2):
        results.append(next(iter(data)))
        scale.assign_add(1.0)
    return results


def training_loop_inside_a_function():
    weights = tf.Variable(tf.ones((4, 1)))

    @tf.function
    def epoch(data):
        total = 0.0
        for batch in data:
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean((batch @ weights - 1) ** 2)
            weights.assign_sub(0.1 * tape.gradient(loss, weights))
            total += loss
        return total

    return [epoch(Dataset.from_tensor_slices(X).batch(4)) for _ in range(2)], weights


def reduced_and_scanned():
    data = Dataset.from_tensor_slices(tf.sin(X))
    running = data.scan(tf.zeros(4), lambda total, x: (total + x, total * x))
    return data.reduce(tf.zeros(4), lambda total, x: tf.tanh(total + x)), list(running)


def padded_batches_from_a_generator():
    rows = lambda: (X[:length, 0] for length in (1, 4, 2, 7, 3))
    data = Dataset.from_generator(rows, output_signature=tf.TensorSpec([None])).padded_batch(2)
    step = tf.function(lambda batches: tf.reduce_sum(tf.exp(next(batches)) * 2, 1))
    batches = iter(data)
    return [step(batches) for _ in range(3)]


def iterator_in_a_session():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        data = Dataset.from_tensor_slices(X).map(tf.tanh).batch(5)
        batch = tf.compat.v1.data.make_one_shot_iterator(data).get_next()
        return [session.run(tf.reduce_sum(batch * scale + 1, 0)) for scale in (2, 3)]


@pytest.mark.parametrize(
    "program",
    [
        augmented,
        map_that_reads_a_changing_variable,
        training_loop_inside_a_function,
        reduced_and_scanned,
        padded_batches_from_a_generator,
        iterator_in_a_session,
    ],
)
def test_pipeline(program):
    assert_as_stock(program, atol=1e-5)
