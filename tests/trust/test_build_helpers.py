"""Helper processes build the right programs, and don't outlive the process that they serve."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import processes
import tensorflow as tf

from tf_opencl import _native


def running_helpers():
    """The id of each helper's parent, by the helper's id."""
    found = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            process, name, state, parent = status.read_text().split()[:4]
        except OSError:
            continue
        if name.startswith("(tf_opencl_buil") and state != "Z":
            found[int(process)] = int(parent)
    return found


def build_with_helpers_and_die():
    np.testing.assert_array_equal(tf.ones(3) * 2, 2)
    _native.expect_builds(0, "sines")
    x = np.linspace(0, 1, 12, dtype="float32")

    # Helpers are asked only about several programs at once, so the two share no work and both are
    # new at each power, however long the helper takes to start.
    def two_programs(x, power):
        part = x[:5]
        for _ in range(power):
            x, part = tf.sin(x), tf.cos(part)
        return x, tf.reduce_sum(part)

    for power in range(1, 100):
        actual = tf.function(two_programs, autograph=False)(x, power)
        with tf.device("/CPU:0"):
            for ours, expected in zip(actual, two_programs(x, power), strict=True):
                np.testing.assert_allclose(ours, expected, rtol=1e-5)
        if _native.counters()["programs_from_helpers"]:
            break
    else:
        raise AssertionError("no helper built anything")
    print(*[k for k, parent in running_helpers().items() if parent == os.getpid()], flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def test_helpers_build_and_end_with_a_killed_process(tmp_path):
    process = processes.start(
        build_with_helpers_and_die, TF_OPENCL_BUILD_PROCESSES="1", TF_OPENCL_CACHE_DIR=str(tmp_path)
    )
    (helper,) = map(int, processes.finish(process, -signal.SIGKILL).stdout.split())
    deadline = time.monotonic() + 60
    while helper in running_helpers():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_children_inherit_the_whole_list_of_drivers(shim):
    code = "import os, tf_opencl; tf_opencl._native.devices(); os.system('echo $OCL_ICD_FILENAMES')"
    drivers = os.environ.get("OCL_ICD_FILENAMES", "libpocl.so.2") + ":another.so"
    assert processes.run_python(code, **shim, OCL_ICD_FILENAMES=drivers).stdout.strip() == drivers


def test_looking_for_a_device_keeps_that_list_too(shim):
    # The import would load the native library, which has its own remedy.
    module = Path(_native.__file__).with_name("cpu_runtime.py")
    code = (
        f"import ctypes, os, runpy; loader = ctypes.CDLL({shim['TF_OPENCL_LIBRARY']!r}); "
        "ctypes.CDLL = lambda _: loader; "
        f"runpy.run_path({str(module)!r})['system_has_a_device'](); "
        "os.system('echo $OCL_ICD_FILENAMES')"
    )
    written = processes.run_python(code, **shim, OCL_ICD_FILENAMES="a.so:b.so")
    assert written.stdout.strip() == "a.so:b.so"
