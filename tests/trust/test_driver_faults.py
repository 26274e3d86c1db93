"""A failing driver, as Python sees it. cc/runtime/faults_test.cc fails every single call."""

import ctypes
import itertools
import os

import numpy as np
import processes
import pytest
import tensorflow as tf

import tf_opencl

OUT_OF_RESOURCES = -5


def break_driver(function):
    ctypes.CDLL(os.environ["TF_OPENCL_LIBRARY"]).fail(function.encode(), OUT_OF_RESOURCES)


def survive_faults():
    values = np.array([0.25, 0.5], "float32")
    unseen = iter(["sin", "cos", "tan", "asin", "atan", "sinh"])
    sizes = itertools.count(100)

    def upload():
        assert np.all(tf.identity(values).numpy() == values)

    def new_program():
        name = next(unseen)
        got = getattr(tf, name)(values)
        with tf.device("/CPU:0"):
            np.testing.assert_allclose(got, getattr(tf, name)(values), rtol=1e-5)

    @tf.function(autograph=False, input_signature=[tf.TensorSpec([None])])
    def fused(x):
        return x * 2 + 1

    def launch():
        assert np.all(fused(tf.constant(np.ones(next(sizes), "float32"))).numpy() == 3)

    def clear():
        empty = tf.raw_ops.TensorListReserve(
            element_shape=[2], num_elements=1, element_dtype=tf.float32
        )
        item = tf.raw_ops.TensorListGetItem(
            input_handle=empty, index=0, element_shape=[2], element_dtype=tf.float32
        )
        assert not item.numpy().any()

    def copy():
        rows = tf.raw_ops.TensorListFromTensor(tensor=values, element_shape=-1)
        item = tf.raw_ops.TensorListGetItem(
            input_handle=rows, index=1, element_shape=-1, element_dtype=tf.float32
        )
        assert item.numpy() == values[1]

    for function, job in [
        ("clCreateContext", upload),
        ("clCreateCommandQueue", upload),
        ("clCreateBuffer", upload),
        ("clEnqueueWriteBuffer", upload),
        ("clEnqueueReadBuffer", upload),
        ("clCreateProgramWithSource", new_program),
        ("clBuildProgram", new_program),
        ("clCreateKernel", new_program),
        ("clSetKernelArg", launch),
        ("clEnqueueNDRangeKernel", launch),
        ("clEnqueueFillBuffer", clear),
        ("clEnqueueCopyBuffer", copy),
    ]:
        break_driver(function)
        with pytest.raises(Exception, match=f"{function} failed with CL_OUT_OF_RESOURCES"):
            job()
        if not function.startswith(("clCreateContext", "clCreateCommandQueue")):
            break_driver("")
            job()

    kept = tf.identity(values)
    break_driver("clWaitForEvents")
    with pytest.raises(tf.errors.InternalError, match=r"was lost \(clWaitForEvents"):
        kept.numpy()
    break_driver("")
    for job in (upload, launch, lambda: kept + 1, lambda: tf.Variable(1.0)):
        with pytest.raises(tf.errors.InternalError, match="was lost"):
            job()
    with pytest.raises(RuntimeError, match="was lost"), tf_opencl.profile():
        pass
    with tf.device("/CPU:0"):
        upload()
        launch()


def test_each_fault_is_an_exception_and_a_lost_device_leaves_the_cpu(shim, tmp_path):
    processes.run(survive_faults, **shim, TF_OPENCL_CACHE_DIR=str(tmp_path))
