"""Large int32 results stay on the device until the host needs them."""

import numpy as np
import pytest
import tensorflow as tf

from tf_opencl import _native

from .forms import on_both

SIZE = 3000
X = np.random.default_rng(0).integers(0, 500, SIZE).astype(np.float32)


def sum_of_each_value(x):
    values, ids = tf.unique(x)
    return tf.math.unsorted_segment_sum(x * 2, ids, tf.shape(values)[0])


FUNCTIONS = [tf.sort, tf.argsort, tf.unique, tf.function(tf.sort), tf.function(sum_of_each_value)]
FUNCTIONS += [
    lambda x: tf.raw_ops.LowerBound(sorted_inputs=tf.sort(x)[None], values=x[None]),
    lambda x: tf.raw_ops.Bucketize(input=x, boundaries=[9.0, 99.0]),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_indices_that_the_host_does_not_read_are_not_fetched(function):
    x = tf.identity(X)
    before = _native.counters()["downloaded_bytes"]
    function(x)
    assert _native.counters()["downloaded_bytes"] - before < 100


def in_a_loop(indices):
    def step(i, total):
        return i + 1, total + tf.argsort(tf.cast(total, tf.float32))[i]

    return tf.while_loop(lambda i, _: i < indices[0] % 2 + 2, step, (0, indices))


READERS = [
    lambda i: i + 1,
    tf.identity,
    tf.zeros_like,
    tf.shape,
    lambda i: tf.reshape(i, [-1, 2]),
    lambda i: tf.concat([i, i], 0),
    lambda i: tf.gather(X, i),
    lambda i: tf.ones(i[:1]),
    lambda i: tf.unique(i)[0],
    lambda i: tf.TensorArray(tf.int32, 1).write(0, i).stack(),
    lambda i: tf.strings.length(tf.strings.as_string(i)),
    tf.function(lambda i: i * 2),
    in_a_loop,
]


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "graph"])
def test_any_reader_gets_them(wrap):
    def read(x):
        return [reader(i) for i in (tf.argsort(x), tf.unique(x)[1]) for reader in READERS]

    for got, want in zip(*on_both(wrap(read), X[:200]), strict=True):
        np.testing.assert_array_equal(got, want)


def test_a_variable_and_a_data_set_take_them():
    order, want = tf.argsort(X), np.argsort(X, kind="stable")
    variable = tf.Variable(order)
    variable.assign_add(order)
    np.testing.assert_array_equal(variable, 2 * want)
    np.testing.assert_array_equal(next(iter(tf.data.Dataset.from_tensors(order))), want)
