"""Runs a program with the package and without it, and compares what it returns.

A program is a function at the top of a module that doesn't import `tf_opencl`. The reference
process never imports the package, so no shim can bend both sides alike. Starting TensorFlow takes
seconds, so both processes are kept for the next program, with Keras's global state cleared.
"""

import functools
import importlib
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np
import tensorflow as tf
from processes import TIMEOUT


class Process:
    def __init__(self, with_package, **environment):
        self._arguments = with_package, environment
        self._pool = None

    def start(self, program, *arguments):
        """Returns a function that waits for the result."""
        self._pool = self._pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _prepare, self._arguments
        )
        future = self._pool.submit(_run, self._arguments[0], program, arguments)
        return functools.partial(self._finish, future)

    def run(self, program, *arguments):
        return self.start(program, *arguments)()

    def close(self):
        if self._pool:
            for process in self._pool._processes.values():
                process.kill()
            self._pool.shutdown()
        self._pool = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _finish(self, future):
        try:
            return future.result(TIMEOUT)
        except (BrokenProcessPool, TimeoutError):
            self.close()
            raise


OURS, STOCK = Process(with_package=True), Process(with_package=False)


def assert_as_stock(program, *arguments, rtol=1e-4, atol=1e-6, ours=OURS, stock=STOCK):
    """Compares any nest of tensors, arrays, numbers and strings, and returns the stock one.

    A program that needs settings, or changes its process for good, brings its own `Process`es.
    """
    waiting = ours.start(program, *arguments), stock.start(program, *arguments)
    actual, expected = (wait() for wait in waiting)
    tf.nest.assert_same_structure(actual, expected)
    for i, (a, e) in enumerate(zip(*map(tf.nest.flatten, (actual, expected)), strict=True)):
        a, e = np.asarray(a), np.asarray(e)
        assert (a.dtype.kind, a.shape) == (e.dtype.kind, e.shape), f"result {i}: {a!r}, not {e!r}"
        if e.dtype.kind in "fc":
            np.testing.assert_allclose(a, e, rtol, atol, err_msg=f"result {i}")
        else:
            np.testing.assert_array_equal(a, e, err_msg=f"result {i}")
    return expected


def _prepare(with_package, environment):
    os.environ.update(environment)
    if with_package:
        importlib.import_module("tf_opencl")


def _run(with_package, program, arguments):
    if keras := sys.modules.get("keras"):
        keras.backend.clear_session(free_memory=False)
    tf.random.set_seed(None)
    result = tf.nest.map_structure(_plain, program(*arguments))
    assert ("tf_opencl" in sys.modules) == with_package
    assert bool(tf.config.list_logical_devices("OPENCL")) == with_package
    return result


def _plain(x):
    x = x.numpy() if hasattr(x, "numpy") else x
    return x.astype(np.float32) if getattr(x, "dtype", None) == tf.bfloat16.as_numpy_dtype else x
