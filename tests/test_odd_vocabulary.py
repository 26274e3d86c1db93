"""The loss after a large product whose rows are not whole vectors, as the CPU computes it."""

import numpy as np
import processes
import pytest
import tensorflow as tf

import tf_opencl  # noqa: F401


def compare():
    tf.config.experimental.enable_tensor_float_32_execution(False)
    rng = np.random.default_rng(0)
    shapes = [(1024, 1024), (1024, 1025), (1025,)]
    inputs = [rng.standard_normal(shape).astype(np.float32) / 8 for shape in shapes]
    inputs[2] -= 30  # A padding of zeros would be the largest logit.
    labels = np.arange(1024) + 1

    def step(x, weights, bias):
        with tf.GradientTape() as tape:
            tape.watch([x, weights, bias])
            logits = x @ weights + bias
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
        return [logits, losses, *tape.gradient(losses, [x, weights, bias])]

    results = []
    for device in "OPENCL:0", "CPU:0":
        with tf.device(device):
            results.append(tf.function(step)(*inputs))
    for got, want in zip(*results, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-4)


@pytest.mark.slow
def test_both_passes():
    processes.run(compare, TF_OPENCL_DEVICE_CLASS="gpu")
