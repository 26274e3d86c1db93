"""A function starts on its caller's thread, unless that could keep a part of it from running."""

import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

from tf_opencl.shims.speed.inline_calls import EXECUTOR

DEVICE, CPU = "/OPENCL:0", "/CPU:0"


def executor():
    return context.context().function_call_options.as_attrs()["executor_type"]


def test_only_calls_on_the_device_ask_for_it():
    assert executor() == EXECUTOR
    with tf.device(CPU):
        assert executor() == ""
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        assert executor() == "SINGLE_THREADED_EXECUTOR"
    inner = tf.function(lambda x: x * 2)
    graph = tf.function(lambda x: inner(x)).get_concrete_function(tf.ones(2)).graph
    assert EXECUTOR not in str(graph.as_graph_def())


def test_a_call_can_wait_for_another_thread():
    queue = tf.queue.FIFOQueue(1, tf.float32, [[]])

    @tf.function
    def taken():
        return tf.square(queue.dequeue()) + 1

    threading.Timer(0.2, lambda: queue.enqueue(3.0)).start()
    assert taken() == 10


def test_a_long_loop_across_devices_does_not_nest():
    @tf.function
    def count(x):
        for _ in tf.range(3000):
            with tf.device(CPU):
                x = tf.identity(x)
            with tf.device(DEVICE):
                x += 1
        return x

    assert count(tf.zeros([])) == 3000


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        ("uint8", (5, 3)),
        ("float16", ()),
        *(
            pytest.param(dtype, shape, marks=pytest.mark.slow)
            for dtype in ("float32", "bfloat16", "int64", "bool", "complex64")
            for shape in ((), (0, 3), (5, 3))
        ),
    ],
)
def test_a_cluster_uploads_its_own_arguments(dtype, shape):
    def function(x):
        return tf.abs(tf.cast(x, tf.complex64) * 2), tf.reshape(x, [-1]), tf.stack([x, x])

    with tf.device(CPU):
        x = tf.constant(np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(dtype))
        expected = function(x)
    context.enable_run_metadata()
    results = tf.function(function)(x)
    ran = context.export_run_metadata().function_graphs
    context.disable_run_metadata()
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)
    ops = {node.op for one in ran for graph in one.partition_graphs for node in graph.node}
    assert "_Recv" not in ops or 0 in shape
