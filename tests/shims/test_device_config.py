"""`tf.config` and `sync_devices` know the OpenCL devices."""

import pytest
import tensorflow as tf
from processes import run_python

from tf_opencl import _native

HIDE_ALL = """
import tensorflow as tf, tf_opencl
first = tf.config.list_physical_devices("OPENCL")[0]
details = tf.config.experimental.get_device_details(first)
assert details["device_name"] == tf_opencl._native.devices()[0].name, details
tf.config.set_visible_devices([], "OPENCL")
assert [d.device_type for d in tf.config.list_logical_devices()] == ["CPU"]
assert "CPU" in (tf.constant(1.0) + 1).device
"""

KEEP_SECOND = """
import tensorflow as tf, tf_opencl
from tf_opencl import _native, placement
tf.config.set_visible_devices(tf.config.list_physical_devices("OPENCL")[1], "OPENCL")
assert len(tf.config.list_logical_devices("OPENCL")) == 1 and placement.native_index(0) == 1
with tf.device("/OPENCL:0"):
    assert tf.exp(tf.constant([0.0])) == 1
assert [_native.counters(i)["launches"] > 0 for i in (0, 1)] == [False, True]
"""


def test_devices_can_be_described_and_hidden_before_the_first_op():
    run_python(HIDE_ALL)


def test_one_of_two_devices_can_be_chosen():
    if _native.devices()[0].platform != "Portable Computing Language":
        pytest.skip("needs PoCL's two devices")
    run_python(KEEP_SECOND, POCL_DEVICES="pthread pthread")


def test_sync_devices_waits_for_each_device(monkeypatch):
    waited = []
    monkeypatch.setattr(_native, "synchronize", waited.append)
    tf.test.experimental.sync_devices()
    assert waited == list(range(len(_native.devices())))
