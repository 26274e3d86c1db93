"""`jit_compile=True` wherever stock TensorFlow takes it."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from programs.stock import assert_as_stock

v1 = tf.compat.v1


def jit(function):
    return tf.function(function, jit_compile=True, autograph=False)


def thrice(body, x):
    return tf.while_loop(lambda i, _: i < 3, lambda i, x: (i + 1, body(x)), (0, x))[1]


def on_cpu(function, *arguments):
    with tf.device("/CPU:0"):
        return function(*arguments)


def in_sessions(optimize):
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = not optimize
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        x, w = v1.placeholder(tf.float32, [2]), tf.Variable(2.0)
        session.run(w.initializer)
        scale = jit(lambda x: x * w)
        makers = [
            lambda: jit(tf.square)(x),
            lambda: jit(lambda x: scale(x))(x),
            lambda: tf.gradients(jit(lambda x: scale(x) * x)(x), [x, w]),
            lambda: thrice(scale, x),
            lambda: jit(lambda x: thrice(scale, x))(x),
            lambda: tf.cond(x[0] > 0, lambda: scale(x), lambda: x),
            lambda: on_cpu(scale, x),
        ]
        return [session.run(make(), {x: [3, 4]}) for make in makers]


def in_an_imported_graph():
    with tf.Graph().as_default() as graph:
        x = v1.placeholder(tf.float32, [2], "x")
        name = jit(tf.square)(x).name
        with v1.Session() as session:
            session.run(name, {x: [1, 2]})
    with tf.Graph().as_default(), v1.Session() as session:
        tf.import_graph_def(graph.as_graph_def(), name="")
        is_marked = "_XlaMustCompile" in graph.as_graph_element(name).op.node_def.attr
        return session.run(name, {"x:0": [3, 4]}), is_marked


def in_input_pipelines():
    w = tf.Variable(3.0)
    scale, numbers = jit(lambda x: x * w), tf.data.Dataset.range(4, output_type=tf.float32)
    kept = numbers.map(scale, num_parallel_calls=2).filter(lambda x: jit(lambda: x > w)())
    summed = tf.function(lambda: numbers.map(scale).reduce(0.0, jit(lambda a, b: a + b * w)))
    looped = numbers.map(lambda x: thrice(scale, x))
    w.assign(2.0)
    return list(kept), summed(), list(looped)


def in_a_sessions_input_pipeline():
    with tf.Graph().as_default(), v1.Session() as session:
        w = tf.Variable(3.0)
        numbers = tf.data.Dataset.from_tensors(2.0).map(jit(lambda x: x * w))
        iterator = v1.data.make_initializable_iterator(numbers)
        session.run(w.initializer), session.run(iterator.initializer)
        return session.run(iterator.get_next())


def convolutions_that_keras_marks():
    keras.utils.set_random_seed(0)
    x = np.random.default_rng(0).standard_normal((1, 4, 4, 4), np.float32)
    found = []
    for options in ({"groups": 2}, {"data_format": "channels_first"}):
        layer = keras.layers.Conv2D(2, 2, **options)
        layer.build(x.shape)
        found += [*tf.data.Dataset.from_tensors(x).map(layer), on_cpu(tf.function(layer), x)]
    return found


def on_the_cpu_with_a_variable():
    w = tf.Variable(3.0)
    bump = jit(lambda x: w.assign_add(x))
    return on_cpu(bump, 1.0), tf.function(lambda x: on_cpu(bump, x))(tf.ones([])), w


@pytest.mark.parametrize("optimize", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_sessions(optimize):
    assert_as_stock(in_sessions, optimize)


@pytest.mark.parametrize(
    "program",
    [
        in_an_imported_graph,
        in_input_pipelines,
        in_a_sessions_input_pipeline,
        convolutions_that_keras_marks,
        on_the_cpu_with_a_variable,
    ],
)
def test_as_stock(program):
    assert_as_stock(program)
