"""Runs a file's checks in each form that the routines take."""

import processes
import pytest
import tensorflow as tf
from parity.device import DEVICE, REFERENCE

import tf_opencl  # noqa: F401

# Without this, a CPU runtime gives a routine's work-group a single work-item.
AS_A_GPU = {"TF_OPENCL_DEVICE_CLASS": "gpu"}


def on_both(function, *inputs):
    """The device's results and the CPU's, as lists of arrays."""

    def on(device):
        with tf.device(device):
            return [x.numpy() for x in tf.nest.flatten(function(*map(tf.constant, inputs)))]

    return on(DEVICE), on(REFERENCE)


def in_other_forms(check):
    """A test that calls `check` with the work-groups of a large GPU, and of small ones."""

    @pytest.mark.slow
    @pytest.mark.parametrize("small_group", [None, "64", "8"])
    def test(small_group, request):
        settings = AS_A_GPU
        if small_group:
            shim = request.getfixturevalue("shim")
            settings = {**shim, "SMALL_GPU": "1", "KERNEL_GROUP_SIZE": small_group}
        processes.run(check, **settings)

    return test
