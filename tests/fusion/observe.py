"""What a function does on the device."""

import collections
import dataclasses

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context

from tf_opencl import _native

DEVICE = "/OPENCL:0"
CLUSTER = "_OpenclCluster"


@dataclasses.dataclass
class Observation:
    results: list
    ops: collections.Counter
    counters: dict  # Of the second call, when all plans exist.


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def counted(function, *arguments):
    before = _native.counters(0)
    results = function(*arguments)
    return results, {name: count - before[name] for name, count in _native.counters(0).items()}


def observe(build, *arrays, device=DEVICE):
    """Calls the tf.function of `build()` twice."""
    eager = context.context()
    with tf.device(device):
        function = tf.function(build(), autograph=False)
        arguments = [tf.identity(array) for array in arrays]
        function.get_concrete_function(*arguments)
        eager.enable_run_metadata()
        try:
            function(*arguments)
            graphs = eager.export_run_metadata().function_graphs
        finally:
            eager.disable_run_metadata()
        results, counters = counted(function, *arguments)
    ops = collections.Counter(node.op for node in graphs[-1].post_optimization_graph.node)
    return Observation([np.asarray(x) for x in tf.nest.flatten(results)], ops, counters)


def checked(build, *arrays, tolerance=1e-5):
    """The observation on the device, once its results have matched the CPU's."""
    got, want = observe(build, *arrays), observe(build, *arrays, device="/CPU:0")
    assert CLUSTER not in want.ops
    for ours, theirs in zip(got.results, want.results, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)
    return got
