"""The device under test. TF_DEVICE_UNDER_TEST=/CPU:1 checks the tables themselves."""

import contextlib
import importlib
import os

import tensorflow as tf

REFERENCE = "/CPU:0"
DEVICE = os.environ.get("TF_DEVICE_UNDER_TEST", "/OPENCL:0")
_SPEC = tf.DeviceSpec.from_string(DEVICE.replace("/", "/device:"))
DEVICE_TYPE = _SPEC.device_type

if DEVICE_TYPE == "CPU":
    tf.config.set_logical_device_configuration(
        tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
    )
else:
    _native = importlib.import_module("tf_opencl._native")


def assert_on_device(tensor):
    assert tensor.device.endswith(f":{DEVICE_TYPE}:{_SPEC.device_index}"), tensor.device


@contextlib.contextmanager
def must_launch():
    """Fails unless the block launches a kernel."""
    if DEVICE_TYPE == "CPU":
        yield
        return
    before = _native.counters(_SPEC.device_index)["launches"]
    yield
    assert _native.counters(_SPEC.device_index)["launches"] > before, "no kernel was launched"


@contextlib.contextmanager
def strictly_on(device):
    """Runs a block in full float32 precision, with a missing kernel as an error."""
    soft_placement = tf.config.get_soft_device_placement()
    tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.set_soft_device_placement(False)
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        with tf.device(device):
            yield
    finally:
        tf.config.set_soft_device_placement(soft_placement)
        tf.config.experimental.enable_tensor_float_32_execution(tf32)
