"""What other GPUs and their drivers do differently, as driver_shim.cc plays it."""

import ctypes
import json
import os
import time

import numpy as np
import processes
import pytest
import tensorflow as tf
from tensorflow.python.framework import config

import tf_opencl
from tf_opencl import _native

on_pocl = pytest.mark.skipif(
    _native.devices()[0].platform != "Portable Computing Language", reason="it needs PoCL"
)
OWN_FAMILY = {"TF_OPENCL_DEVICE_CLASS": "", "TF_OPENCL_TARGET": ""}
_rng = np.random.default_rng(0)


def take_count(name):
    return ctypes.CDLL(os.environ["TF_OPENCL_LIBRARY"]).take_count(name.encode())


def whole_numbers(*shape):
    return _rng.integers(-2, 3, shape).astype("float32")


def use_doubles_on_both_devices():
    assert [device.has_fp64 for device in _native.devices()] == [True, False]
    x = np.array([1 + 2.0**-40, 3])

    @tf.function(autograph=False)
    def step(total, x):
        scale = tf.reduce_sum(tf.cast(x, tf.float32) * 2)
        total.assign_add(x * tf.cast(scale, tf.float64))
        return scale, tf.argmax(x * x, output_type=tf.int32)

    for index in 0, 1:
        with tf.device(f"/OPENCL:{index}"):
            launches = _native.counters(0)["launches"]
            y = tf.square(x)
            assert y.device.endswith(f"OPENCL:{index}") and np.all(y.numpy() == x * x)
            assert _native.counters(0)["launches"] > launches
            total = tf.Variable(x)
            before = total.read_value()
            for _ in range(2):
                assert [value.numpy() for value in step(total, x)] == [8, 1]
            assert np.all(total.numpy() == 17 * x) and np.all(before.numpy() == x)
    assert _native.counters(1)["launches"] > 0


@on_pocl
def test_a_device_without_doubles_takes_them_from_no_other(shim):
    processes.run(
        use_doubles_on_both_devices, **shim, POCL_DEVICES="pthread pthread", NO_DOUBLES="1"
    )


def pieces_of(function, *inputs):
    """Checks the result, and returns the work-groups of each launch of the longest kernel."""
    with tf.device("/CPU:0"):
        want = function(*inputs)
    inputs = [tf.identity(x) for x in inputs]
    compiled = tf.function(function, autograph=False)
    mark = _native.begin_trace(0)
    np.testing.assert_allclose(compiled(*inputs), want, rtol=1e-4, atol=1e-4)
    launches = [event for event in _native.end_trace(0, mark) if event.groups]
    longest = max(launches, key=lambda event: event.duration_ns).name
    pieces = [event.groups for event in launches if event.name == longest]
    take_count("most groups in a submission")
    np.testing.assert_allclose(compiled(*inputs), want, rtol=1e-4, atol=1e-4)
    assert take_count("most groups in a submission") <= 2 * max(e.groups for e in launches)
    return pieces


def cut_long_launches(*names):
    assert _native.target_of(0) == "mali"
    jobs = {
        "product": (tf.matmul, whole_numbers(1000, 600), whole_numbers(600, 900)),
        "sum": (
            lambda a, b: tf.reduce_sum(tf.abs(a - b), 2),
            *(whole_numbers(300, 1, 512), whole_numbers(300, 512)),
        ),
        "two products in a batch": (
            lambda a, b, c: tf.matmul(a, c) - tf.transpose(tf.matmul(b, c)),
            *whole_numbers(3, 700, 700),
        ),
        "convolution": (
            lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"),
            *(whole_numbers(2, 64, 64, 32), whole_numbers(7, 7, 32, 48)),
        ),
        "attention": (
            lambda q, k, v: tf.nn.softmax(tf.matmul(q, k, transpose_b=True) / 8) @ v,
            *whole_numbers(3, 2, 1500, 48),
        ),
    }
    for name in names or jobs:
        assert len(pieces_of(*jobs[name])) >= 3, name
    assert len(pieces_of(tf.matmul, *whole_numbers(2, 200, 200))) == 1


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(["product", "sum"], id="some"),
        pytest.param([], id="all", marks=pytest.mark.slow),
    ],
)
def test_long_launches_are_cut_on_a_slow_gpu(shim, names):
    slow_gpu = {"GPU_NAME": "Mali-G31", "COMPUTE_UNITS": "1", "TF_OPENCL_FUSED_ATTENTION": "1"}
    processes.run(cut_long_launches, *names, **shim, **OWN_FAMILY, **slow_gpu)


def map_large_uploads():
    values = _rng.standard_normal(300_000, "float32")
    tf.identity(values[:9])
    assert take_count("buffers for a card") == 0
    for _ in range(3):
        take_count("clEnqueueWriteBuffer"), take_count("clEnqueueUnmapMemObject")
        x = tf.identity(values)
        assert take_count("clEnqueueUnmapMemObject") == 1
        # The first time, a new slab is touched.
        assert take_count("clEnqueueWriteBuffer") <= (_ == 0)
        # This one would have to wait for the kernel before it.
        y = -x + values
        assert take_count("clEnqueueUnmapMemObject") == 0
        assert np.all(x.numpy() == values) and not y.numpy().any()


def flush_elsewhere():
    x = tf.identity([0.0])
    for _ in range(10):
        x += 1
    take_count("clFlush on the main thread"), take_count("clFlush")
    for _ in range(20):
        x += 1
    assert take_count("clFlush on the main thread") <= 1  # A checkpoint.
    deadline = time.monotonic() + 60
    while not take_count("clFlush"):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    assert x.numpy() == 30


def be_a_laptops_gpu():
    assert _native.target_of(0) == "xe-lp" and _native.target_numbers(0)["cores"] == 6
    map_large_uploads()
    if os.cpu_count() > 1:
        flush_elsewhere()


def test_an_integrated_gpu_whose_flush_waits(shim):
    laptop = {"GPU_NAME": "Intel(R) Iris(R) Xe Graphics", "COMPUTE_UNITS": "96", "INTEGRATED": "1"}
    processes.run(be_a_laptops_gpu, **shim, **OWN_FAMILY, **laptop, SLOW_FLUSH="1")


def test_a_geforce_card_is_left_some_of_its_local_memory(shim):
    """A kernel that takes all of the 48 KiB that NVIDIA's driver reports doesn't build."""
    numbers, _ = numbers_and_launches(**shim, TF_OPENCL_TARGET="ampere", TF_OPENCL_DEVICE_CLASS="")
    assert 32 << 10 < numbers["group_local_memory"] < 48 << 10


def multiply_as_under_zink():
    for depth in 64, 67:
        a, b = whole_numbers(150, depth), whole_numbers(depth, 132)
        np.testing.assert_array_equal(tf.matmul(a, b), a @ b)


@pytest.mark.slow
@pytest.mark.needs("/etc/OpenCL/vendors/rusticl.icd")
def test_products_with_their_loops_written_out(shim, tmp_path):
    mesa = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"}
    zink = {"GPU_NAME": "zink Vulkan 1.4", "TF_OPENCL_CACHE_DIR": str(tmp_path)}
    processes.run(multiply_as_under_zink, **shim, **OWN_FAMILY, **mesa, **zink)
    programs = (tmp_path / "programs").iterdir()
    assert any(b"#define UNROLLS_NOTHING" in file.read_bytes() for file in programs)


UNKNOWN = {"GPU_NAME": "Acme 9000", "COMPUTE_UNITS": "999", **OWN_FAMILY}


def gauged(function):
    """Whether the function times the device."""
    with tf_opencl.profile() as profile:
        function()
    return any(row.kernel == "gauge" for row in profile.rows())


def measure_only_when_it_may():
    a = whole_numbers(600, 600)

    def multiply():
        np.testing.assert_array_equal(tf.matmul(a, a), a @ a)

    assert not gauged(lambda: tf.matmul(a[:9], a))
    tf.config.experimental.enable_op_determinism()
    assert not gauged(multiply)
    config.disable_op_determinism()
    assert gauged(multiply)
    measured = _native.target_numbers(0)
    assert measured["cores"] != 999
    tf.config.experimental.enable_op_determinism()
    assert _native.target_numbers(0)["cores"] == 999
    print(json.dumps(measured))


def numbers_and_launches(**environment):
    """In a process that is spared the import of TensorFlow."""
    code = (
        f"import json, sys; sys.path.append({os.path.dirname(_native.__file__)!r}); "
        "import _native; "
        "print(json.dumps([_native.target_numbers(0), _native.counters()['launches']]))"
    )
    return json.loads(processes.run_python(code, **environment).stdout)


@on_pocl
def test_an_unknown_gpu_measures_itself_once(shim, tmp_path):
    environment = {**shim, **UNKNOWN, "TF_OPENCL_CACHE_DIR": str(tmp_path)}
    measured = json.loads(processes.run(measure_only_when_it_may, **environment).stdout)
    assert numbers_and_launches(**environment) == [measured, 0]
    (file,) = (tmp_path / "gauges").iterdir()
    file.write_bytes(file.read_bytes().replace(b"cores ", b"cores 7"))
    numbers, launches = numbers_and_launches(**environment)
    assert launches > 0 and numbers["cores"] != int(f"7{measured['cores']:.0f}")
