"""Device memory: its limit, its statistics, and that nothing piles up."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import processes
import pytest
import tensorflow as tf

from tf_opencl import _native

MIB = 1 << 20


def floats(mebibytes):
    return mebibytes * MIB // 4


def exhaust_memory():
    assert _native.memory_stats()["bytes_reserved"] == 0
    assert _native.memory_stats()["bytes_limit"] == 96 * MIB
    variable = tf.Variable(tf.ones(floats(40)))
    old_value = variable.read_value()  # The next update must copy the variable.
    ballast = tf.ones(floats(40))

    for attempt in (
        lambda: ballast * 2,
        lambda: tf.function(lambda x: tf.exp(x) + 1, autograph=False)(ballast),
        lambda: tf.identity(np.ones(floats(40), "float32")),
        lambda: variable.assign_add(ballast),
        lambda: variable.scatter_nd_add([[0]], [1.0]),
    ):
        with pytest.raises(tf.errors.ResourceExhaustedError) as caught:
            attempt()
        assert f"{40 * MIB} bytes (40.0 MiB) were asked for" in caught.value.message
        assert "80.0 MiB are in use of 96.0 MiB (TF_OPENCL_MEMORY_LIMIT)" in caught.value.message
    # Here TensorFlow allocates for itself, and its own message comes first.
    with pytest.raises(tf.errors.ResourceExhaustedError, match=str(floats(40))):
        tf.raw_ops.TensorListFromTensor(tensor=ballast[None], element_shape=-1)
    with pytest.raises(tf.errors.ResourceExhaustedError):
        tf.fill([1 << 20, 1 << 20, 1 << 10], 1.0)

    assert np.all(variable.numpy() == 1) and np.all(old_value.numpy() == 1)
    variable = old_value = ballast = caught = None
    gc.collect()
    assert np.all(tf.ones(floats(90)).numpy() == 1)  # Larger than any slab so far.


def test_running_out_is_an_error_that_loses_nothing():
    processes.run(exhaust_memory, TF_OPENCL_MEMORY_LIMIT="96M")


@pytest.mark.parametrize("limit", ["4GG", "1,5G", "-1", "0", "G", "nan", "1e30"])
def test_a_mistyped_limit_names_itself(limit):
    environment = {**os.environ, "TF_OPENCL_MEMORY_LIMIT": limit}
    command = [sys.executable, "-c", "import tf_opencl"]
    errors = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert f"TF_OPENCL_MEMORY_LIMIT is '{limit}'" in errors and "such as 4G" in errors


@pytest.mark.slow
def test_more_than_two_billion_elements():
    size = 2**31 + 5
    if _native.devices()[0].max_allocation < size:
        with pytest.raises(tf.errors.ResourceExhaustedError, match="in one piece"):
            tf.ones([size], tf.int8)
        return
    x = tf.pad(tf.constant([3, 7], tf.int8), tf.constant([[size - 2, 0]], tf.int64))
    assert x[size - 3 :].numpy().tolist() == [0, 3, 7]
    assert tf.argmax(x).numpy() == size - 1


def test_memory_info_is_true():
    def info():
        return tf.config.experimental.get_memory_info("OPENCL:0")

    tf.ones(floats(8))
    gc.collect()
    tf.config.experimental.reset_memory_stats("OPENCL:0")
    before = info()
    assert before["peak"] == before["current"]
    tensor = tf.identity(np.ones(floats(2), "float32"))
    assert info()["current"] == before["current"] + 2 * MIB
    del tensor
    assert info() == {"current": before["current"], "peak": before["current"] + 2 * MIB}


def footprint():
    _native.synchronize()
    gc.collect()
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    stats = _native.memory_stats()
    return np.array([resident_pages * 4096, stats["bytes_in_use"], stats["bytes_reserved"]])


def assert_levels_off(step, steps):
    for i in range(steps // 2):
        step(i)
    halfway = footprint()
    for i in range(steps // 2, steps):
        step(i)
    host, in_use, reserved = footprint() - halfway
    assert host < 8 * MIB and in_use <= 0 and reserved <= 0


@pytest.mark.parametrize("steps", [600, pytest.param(10_000, marks=pytest.mark.slow)])
def test_memory_levels_off_over_many_steps(steps):
    weights = tf.Variable(tf.ones([64, 4]))

    @tf.function(autograph=False)
    def train(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.tanh(x @ weights) ** 2)
        weights.assign_sub(0.01 * tape.gradient(loss, weights))
        return loss

    batch = np.ones((16, 64), "float32")
    assert_levels_off(lambda i: train(batch).numpy(), steps)


@pytest.mark.slow
def test_memory_levels_off_over_many_shapes():
    @tf.function(autograph=False, input_signature=[tf.TensorSpec([None])])
    def fused(x):
        return tf.tanh(x) * 2

    def step(i):
        x = tf.constant(np.ones(100 + i, "float32"))
        fused(x + x)
        # A plan is small, so it takes several ops for kept ones to show.
        for op in (tf.abs, tf.exp, tf.negative, tf.square, tf.sqrt, tf.floor, tf.sign, tf.tanh):
            op(x)

    assert_levels_off(step, 5000)
