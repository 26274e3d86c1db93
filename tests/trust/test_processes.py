"""Threads, forks, Ctrl-C and the end of the process."""

import multiprocessing
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import processes
import pytest
import tensorflow as tf

import tf_opencl  # noqa: F401


@pytest.fixture
def card(shim, tmp_path):
    """The environment in which a thread hands over launches and a helper builds, as for a GPU."""
    cache = {"TF_OPENCL_CACHE_DIR": str(tmp_path)}
    return {**shim, **cache, "SMALL_GPU": "1", "TF_OPENCL_BUILD_PROCESSES": "1"}


@pytest.fixture(params=["device", pytest.param("card", marks=pytest.mark.slow)])
def environment(request):
    return request.getfixturevalue("card") if request.param == "card" else {}


def test_threads_share_the_device_and_a_variable():
    total = tf.Variable(tf.zeros(100))
    double = tf.function(lambda x: x * 2 + 0.5, autograph=False).get_concrete_function(
        tf.TensorSpec([None])
    )

    def work(number):
        for step in range(50):
            x = np.full(100 + number, step + number, "float32")
            np.testing.assert_array_equal(double(tf.constant(x)) - x, x + 0.5)
            total.assign_add(tf.ones(100))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    np.testing.assert_array_equal(total, 400)


@pytest.mark.slow
def test_threads_share_a_card(card):
    processes.run(test_threads_share_the_device_and_a_variable, **card)


def fork_and_exit_with_work_in_flight():
    x = tf.ones(3) * 2
    fused = tf.function(lambda x: x * 3 + 1, autograph=False)
    for _ in range(50):
        fused(x)
    forking = multiprocessing.get_context("fork")
    messages = forking.SimpleQueue()

    def attempt(job):
        try:
            messages.put(f"no error: {job()}")
        except Exception as error:
            messages.put(str(error))

    for job in (lambda: x + 1, x.numpy, lambda: tf.identity(np.ones(3)), lambda: fused(x)):
        child = forking.Process(target=attempt, args=[job], daemon=True)
        child.start()
        child.join(60)
        assert child.exitcode == 0
        message = messages.get()
        assert "'spawn'" in message, message
    np.testing.assert_array_equal(x + 1, 3)

    # The driver is still compiling these kernels when the interpreter ends.
    large = tf.math.digamma(tf.math.lgamma(tf.math.erf(tf.ones([700, 700]))))
    tf.matmul(large, large)


def test_a_forked_child_is_told_to_spawn_and_exit_is_clean(environment, tmp_path):
    processes.run(fork_and_exit_with_work_in_flight, **environment, POCL_CACHE_DIR=str(tmp_path))


LEAVE_A_KERNEL_RUNNING = r"""
import atexit, ctypes, os
# These run last, and give the driver no time of their own.
atexit.register(os._exit, 0)
atexit.register(ctypes.CDLL(None).fflush, None)
import tf_opencl
body = 'y[i] = x[i]; for (int j = 0; j < 60000; ++j) y[i] = sin(y[i]); printf("finished\\n");'
tf_opencl.kernel(body, ["x"], ["y"])(1.0)
"""


def test_exit_waits_for_the_device(tmp_path):
    written = processes.run_python(LEAVE_A_KERNEL_RUNNING, POCL_CACHE_DIR=str(tmp_path))
    assert written.stdout == "finished\n"


def work_until_interrupted():
    def spin():
        x = tf.ones(1 << 16)
        for _ in range(10):
            x = tf.tanh(x)
        print("busy", flush=True)
        while True:
            x = tf.tanh(x)

    try:
        spin()
    except KeyboardInterrupt:
        np.testing.assert_array_equal(tf.ones(3) + 1, 2)
    spin()


def test_ctrl_c_leaves_the_device_usable_and_ends_the_process(environment):
    process = processes.start(work_until_interrupted, **environment)
    for _ in range(2):
        assert process.stdout.readline() == "busy\n", process.stderr.read()
        process.send_signal(signal.SIGINT)
    _, errors = processes.finish(process, status=-signal.SIGINT)
    assert errors.rstrip().endswith("KeyboardInterrupt")


def loop_until_interrupted(kind):
    def counted(x):
        steps = 10**9 if x.shape == [1] else 5
        return tf.while_loop(lambda i, _: i < steps, lambda i, y: (i + 1, y * y / 3), (0, x))[1:]

    endless = lambda x: tf.while_loop(lambda y: y[0] < 2, lambda y: [tf.sin(y)], [x])
    function, start = tf.function(counted if kind == "counted" else endless), tf.ones(1)
    function.get_concrete_function(start)
    print("busy", flush=True)
    try:
        function(start)
    except KeyboardInterrupt:
        print(function(tf.fill([2], 3.0))[0].numpy()[0])


@pytest.mark.parametrize("kind", ["endless", pytest.param("counted", marks=pytest.mark.slow)])
def test_ctrl_c_ends_a_long_loop(kind):
    process = processes.start(loop_until_interrupted, kind)
    assert process.stdout.readline() == "busy\n", process.stderr.read()
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert processes.finish(process).stdout == "3.0\n"
