"""Exports hold stock ops, and what runs afterwards is fused again."""

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tf_opencl import _native


def test_a_frozen_graph():
    with tf.device("/OPENCL:0"):
        scale, x = tf.Variable([2.0, 3.0]), tf.identity([0.5, 1.0])

    @tf.function
    def serve(x):
        with tf.device("/OPENCL:0"):
            return tf.tanh(x * scale) * 2 + 1

    frozen = convert_variables_to_constants_v2(serve.get_concrete_function(x))
    assert {node.op for node in frozen.graph.as_graph_def().node} <= set(dir(tf.raw_ops))
    np.testing.assert_allclose(frozen(x)[0], np.tanh([1, 3]) * 2 + 1, rtol=1e-6)
    serve(x)
    before = _native.counters()["launches"]
    serve(x)
    assert _native.counters()["launches"] - before == 1
