"""Runs a graph of TensorFlow 1 on the device and on the CPU, with no soft placement."""

import contextlib

import numpy as np
import tensorflow as tf
from tensorflow.python.ops import control_flow_util

v1 = tf.compat.v1
DEVICES = ("/OPENCL:0", "/CPU:0")


@contextlib.contextmanager
def session_on(device):
    was_enabled, control_flow_util.ENABLE_CONTROL_FLOW_V2 = (
        control_flow_util.ENABLE_CONTROL_FLOW_V2,
        False,
    )
    try:
        with tf.Graph().as_default(), tf.device(device), v1.Session() as session:
            yield session
    finally:
        control_flow_util.ENABLE_CONTROL_FLOW_V2 = was_enabled


def outcome(program, device, *arguments):
    with session_on(device) as session:
        return tf.nest.flatten(program(session, *arguments))


def assert_as_on_the_cpu(program, *arguments):
    """`program` takes a Session, and returns arrays."""
    got, want = (outcome(program, device, *arguments) for device in DEVICES)
    for g, w in zip(got, want, strict=True):
        g, w = np.asarray(g), np.asarray(w)
        assert (g.dtype, g.shape) == (w.dtype, w.shape)
        np.testing.assert_allclose(g.astype(complex), w.astype(complex), rtol=1e-4, atol=1e-5)


def errors_of(program, *arguments):
    """What the program raises on the device, and on the CPU."""
    errors = []
    for device in DEVICES:
        try:
            outcome(program, device, *arguments)
        except tf.errors.OpError as error:
            errors.append(error)
    assert len(errors) == 2, errors
    return errors
