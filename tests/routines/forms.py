"""Runs a file's checks in each form that the routines take."""

import processes
import pytest
import tensorflow as tf
from parity.device import DEVICE, REFERENCE

import tf_opencl  # noqa: F401

# Without this, a CPU runtime gives a routine's work-group a single work-item.
AS_A_GPU = {"TF_OPENCL_DEVICE_CLASS": "gpu"}
WITH_FEW_REGISTERS = {**AS_A_GPU, "TF_OPENCL_TARGET": "xe-lp"}


def on_both(function, *inputs):
    """The device's results and the CPU's, as lists of arrays."""

    def on(device):
        with tf.device(device):
            return [x.numpy() for x in tf.nest.flatten(function(*map(tf.constant, inputs)))]

    return on(DEVICE), on(REFERENCE)


def in_other_forms(check):
    """A test that calls `check` as on a large GPU, one with few registers, and small ones."""

    @pytest.mark.slow
    @pytest.mark.parametrize("form", ["large", "few registers", "64", "8"])
    def test(form, request):
        settings = WITH_FEW_REGISTERS if form == "few registers" else AS_A_GPU
        if form.isdigit():
            shim = request.getfixturevalue("shim")
            settings = {**shim, "SMALL_GPU": "1", "KERNEL_GROUP_SIZE": form}
        processes.run(check, **settings)

    return test
