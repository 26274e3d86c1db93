"""Programs that combine TensorFlow's features inside `tf.function`, against stock TensorFlow."""

import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf

from .stock import assert_as_stock

X = np.random.default_rng(0).standard_normal((4, 4), np.float32)


def class_of_error(function, *arguments):
    try:
        tf.nest.map_structure(np.asarray, function(*arguments))
    except tf.errors.OpError as error:
        return type(error).__name__
    return "none"


def assertion_in_a_branch():
    @tf.function
    def guarded(x):
        def checked():
            tf.debugging.assert_less(x * 2, 0.0)
            return tf.sqrt(-x) * 2

        return tf.cond(tf.reduce_sum(x) * 2 < 0, checked, lambda: x * 2 + 1)

    return [class_of_error(guarded, np.float32(x)) for x in ([1, 2], [-1, -2], [1, -5])]


def branch_that_guards_bad_arguments():
    @tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)])
    def function(x, i):
        first = tf.cond(tf.size(x) > 0, lambda: x[0] * 2 + 1, lambda: 0.0)
        picked = tf.cond(i < tf.size(x), lambda: tf.gather(x * 2, i) + 1, lambda: -1.0)
        return first, picked, tf.cond(i > 0, lambda: tf.ones([12 // i]) * 2, lambda: x * 3)

    return [function(x, i) for x in (X[0], X[0, :0]) for i in (0, 3, 9)]


def random_numbers_only_in_the_branch_taken():
    generator = tf.random.Generator.from_seed(1)

    @tf.function
    def function(x):
        return tf.cond(x * 2 > 0, lambda: generator.normal([3]) * x, lambda: tf.zeros(3) + x)

    return [function(tf.constant(x)) for x in (1.0, -1.0, 2.0)], generator.state


def early_exits():
    @tf.function
    def function(x):
        found = tf.TensorArray(tf.float32, 0, dynamic_size=True)
        for i in tf.range(20):
            x = tf.tanh(x @ X)
            if i % 3 == 1:
                continue
            if found.size() > 4:
                break
            found = found.write(found.size(), x[0])
        return found.stack()

    return function(X)


def counters_of_every_kind():
    def run(start, goes_on, advance):
        def body(i, count, h, rows):
            return advance(i), count + 1, tf.tanh(h @ X), rows.write(count % 2, h)

        first = start, 0, X, tf.TensorArray(tf.float32, 2, element_shape=X.shape)
        _, count, _, rows = tf.while_loop(lambda i, *_: goes_on(i), body, first)
        return count, rows.stack()

    def function():
        return [
            run(1, lambda i: i < 9, lambda i: i * 2),
            run(5, lambda i: i > 0, lambda i: i - 2),
            run(5, lambda i: i < 3, lambda i: i + 1),
            run(0.0, lambda i: i < 1, lambda i: i + 0.25),
        ]

    return tf.function(function)()


def second_derivatives():
    @tf.function
    def function(x):
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                y = tf.scan(lambda a, row: tf.sin(a * row), x)[-1]
            z = tf.reduce_sum(inner.gradient(y, x) ** 2)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.nn.softmax(x @ x)[0]
        return outer.gradient(z, x), tape.jacobian(y, x)

    return function(tf.constant(X))


def recomputed_and_custom_gradients():
    weights = tf.Variable(X)

    @tf.custom_gradient
    def rounded(x):
        return tf.round(x * 4) / 4, lambda dy: dy

    @tf.function
    def function(x):
        with tf.GradientTape() as tape:
            y = tf.recompute_grad(lambda x: tf.tanh(x @ weights))(rounded(x))
            y = tf.vectorized_map(lambda row: tf.sort(row)[1:] * row[0], y)
        return tape.gradient(y, weights)

    return function(X)


def python_in_the_middle():
    total = tf.Variable(X[0])

    @tf.function
    def function(x):
        with tf.control_dependencies([total.assign_add(x * 2 + 1)]):
            seen = tf.py_function(lambda: total.numpy() * 2, [], tf.float32)
        total.assign(total * 0.5 + tf.ensure_shape(seen, [4]))
        return total + tf.numpy_function(np.sort, [x * 3 - 1], tf.float32)

    return [function(x) for x in X[:2]]


def sparse_updates_between_reads():
    table = tf.Variable(X)

    @tf.function
    def function(ids):
        before, whole = tf.gather(table, ids) * 2, table.read_value()
        table.scatter_add(tf.IndexedSlices(tf.sin(before), ids))
        table.scatter_nd_update([[0, 1]], [tf.reduce_sum(table * 2)])
        return before, whole, tf.gather(table, ids) + 1

    return [function(tf.constant([3, 1, 3])) for _ in range(2)], table


def variables_that_share_a_first_value():
    first = tf.constant(X) * 1
    a, b = tf.Variable(first), tf.Variable(first)

    @tf.function
    def function():
        a.assign_add(b * 2 + 1)
        swapped = a.read_value()
        a.assign(b)
        b.assign(swapped)
        return a * 2 - b

    return [function() for _ in range(3)], a, b, first


def ragged_sparse_and_strings():
    lookup = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]), 0)
    table = tf.Variable(X)

    @tf.function
    def function(lines):
        ids = tf.ragged.map_flat_values(lookup.lookup, tf.strings.split(lines))
        with tf.GradientTape() as tape:
            bags = tf.nn.embedding_lookup_sparse(table, ids.to_sparse(), None, combiner="mean")
            y = bags * tf.reduce_max(tf.tanh(tf.gather(table, ids)), 1)
        return y, tf.convert_to_tensor(tape.gradient(y, table))

    return function(tf.constant(["a b c", "b", "c a"]))


def saved_and_loaded():
    module = tf.Module()
    module.total = tf.Variable(X)
    module.step = tf.function(
        lambda x: module.total.assign_add(tf.cond(x > 0, lambda: X * x, lambda: -module.total)) * 2,
        input_signature=[tf.TensorSpec([])],
    )
    module.step(1.0)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder)
        copies = [tf.saved_model.load(folder) for _ in range(2)]
    return [copy.step(x) for x in (2.0, -1.0, 3.0) for copy in (*copies, module)]


def one_function_in_many_threads():
    count = tf.Variable(tf.zeros(64))

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def function(x):
        count.assign_add(tf.ones(64) * tf.reduce_sum(x * 2))
        return tf.sin(x) * 2

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(function, [np.ones(1 + i % 5, "f4") for i in range(40)])), count


def variance_whose_first_element_is_huge():
    x = np.random.default_rng(0).standard_normal((4096, 2), np.float32)
    x[0] = 5e18
    return tf.function(lambda x: tf.nn.moments(x, [0]))(x)


QUICK = [
    variance_whose_first_element_is_huge,
    assertion_in_a_branch,
    branch_that_guards_bad_arguments,
    counters_of_every_kind,
    ragged_sparse_and_strings,
]
SLOW = [
    random_numbers_only_in_the_branch_taken,
    early_exits,
    second_derivatives,
    recomputed_and_custom_gradients,
    python_in_the_middle,
    sparse_updates_between_reads,
    variables_that_share_a_first_value,
    saved_and_loaded,
    one_function_in_many_threads,
]


@pytest.mark.parametrize(
    "program", QUICK + [pytest.param(program, marks=pytest.mark.slow) for program in SLOW]
)
def test_program(program):
    assert_as_stock(program, rtol=1e-3, atol=1e-5)
