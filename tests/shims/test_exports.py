"""Exports hold stock ops, and what runs afterwards is fused again."""

import keras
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


def test_tflite_gets_the_weights_that_are_on_the_device():
    x = np.linspace(-1, 1, 4, dtype=np.float32)[None]
    with tf.device("/OPENCL:0"):
        model = keras.Sequential([keras.Input([4]), keras.layers.Dense(5, "tanh")])
    flat = tf.lite.TFLiteConverter.from_keras_model(model).convert()
    (output,) = (
        tf.lite.Interpreter(model_content=flat)
        .get_signature_runner()(**{model.inputs[0].name: x})
        .values()
    )
    np.testing.assert_allclose(output, model(x), atol=1e-5)
