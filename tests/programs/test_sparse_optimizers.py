"""Optimizers that sum a sparse gradient's rows with `Unique` before they apply them."""

import numpy as np
import pytest
import tensorflow as tf

from programs.stock import assert_as_stock

v1 = tf.compat.v1.train
BATCHES = [np.random.default_rng(size).integers(size, size=12) for size in (3, 20, 1, 8)]


def by_hand(table, squares, gradient):
    """As Keras 2's Adagrad."""
    rows, places = tf.unique(gradient.indices)
    summed = tf.math.unsorted_segment_sum(gradient.values, places, tf.shape(rows)[0])
    squares.scatter_add(tf.IndexedSlices(summed * summed, rows))
    change = -0.1 * summed / tf.sqrt(tf.gather(squares, rows))
    table.scatter_add(tf.IndexedSlices(change, rows))


def training(optimizer, dtype):
    table = tf.Variable(np.linspace(1, 2, 60, dtype="float32").reshape(20, 3))
    squares = tf.Variable(tf.zeros_like(table))

    @tf.function
    def step(ids):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.gather(table, tf.cast(ids, dtype)) ** 2)
        gradient = tape.gradient(loss, table)
        if optimizer:
            optimizer.apply_gradients([(gradient, table)])
        else:
            by_hand(table, squares, gradient)

    return table, step


def trainings():
    yield training(None, tf.int64)
    yield training(v1.MomentumOptimizer(0.1, 0.9), tf.int32)
    yield training(v1.AdamOptimizer(0.1), tf.int32)
    yield training(v1.FtrlOptimizer(0.1), tf.int64)


def trained_tables():
    tables = []
    for table, step in trainings():
        for ids in BATCHES:
            step(ids)
        tables.append(table.numpy())
    return tables


def uses_that_see_the_count():
    table = tf.Variable(tf.ones([9, 3]))

    def update(ids, change):
        rows, places = tf.unique(ids)
        count = tf.shape(rows)[0]
        summed = tf.math.unsorted_segment_sum(tf.ones([len(ids), 3]), places, count)
        table.scatter_add(tf.IndexedSlices(change(summed, count), rows))
        return rows

    def dropping(ids, change):
        update(ids, change)

    ids = tf.constant([4, 0, 4, 7, 0])
    for change in (
        lambda summed, count: summed / tf.cast(count, tf.float32),
        lambda summed, _: summed - tf.reduce_mean(summed),
        lambda summed, _: summed * [[1.0], [2.0], [3.0]],
        lambda summed, _: summed[::-1],
    ):
        tf.function(dropping)(ids, change)
    return [tf.function(update)(ids, lambda summed, _: summed), table.numpy()]


def everything():
    return trained_tables(), uses_that_see_the_count()


def test_the_results_are_stock_tensorflows():
    assert_as_stock(everything)


@pytest.mark.parametrize("which", range(4))
def test_a_step_neither_waits_nor_plans_for_another_count(which):
    import tf_opencl

    _, step = list(trainings())[which]
    batches = [tf.identity(ids) for ids in BATCHES]
    for _ in range(2):
        step(batches[0])
    with tf_opencl.profile() as profile:
        for ids in batches:
            step(ids)
    assert (profile.waits, profile.plans) == (0, 0)
