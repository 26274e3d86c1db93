"""Models on the CPU behave as they did before the import."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tf_opencl.shims.required.keras_devices import nn


@pytest.mark.parametrize("device", ["/CPU:0", "/OPENCL:0"])
def test_auto_does_not_mean_xla(device):
    with tf.device(device):
        model = keras.Sequential([keras.Input([2]), keras.layers.Dense(1)])
        model.compile("sgd", "mse")
    assert model.jit_compile is False


def test_channels_first_keeps_its_detours_on_the_cpu():
    x = np.arange(2 * 3 * 4 * 4, dtype=np.float32).reshape(2, 3, 4, 4)
    pool = keras.layers.AveragePooling2D(2, data_format="channels_first")
    expected = x.reshape(2, 3, 2, 2, 2, 2).mean(axis=(3, 5))
    for device, detours in (("/CPU:0", True), ("/OPENCL:0", False)):
        with tf.device(device):
            assert not hasattr(nn, "_cpu_only") or nn._cpu_only() is detours
            np.testing.assert_allclose(pool(x), expected)


def test_traces_of_channels_first_layers_can_run_on_any_cpu():
    pool = keras.layers.MaxPooling2D(2, data_format="channels_first")
    with tf.device("/OPENCL:0"):
        trace = tf.function(pool).get_concrete_function(tf.TensorSpec((2, 3, 4, 4)))
    formats = [
        op.get_attr("data_format") for op in trace.graph.get_operations() if "Pool" in op.type
    ]
    assert formats == [b"NHWC"]
