"""Fused, unfused and CPU runs of random programs agree."""

import numpy as np
import pytest
import tensorflow as tf

import tf_opencl  # noqa: F401

from .random_graphs import Program

# Sizes that fill vectors and sizes that don't, an axis of one, and axes long enough to be split.
SHAPES = [(3, 5, 7), (4, 16, 32), (1, 6, 200), (2, 1, 4), (9, 300, 12), (2, 3, 9000)]
QUICK = 6


def run(seed, shape, device, fused):
    rng = np.random.default_rng(seed)
    a, b, *initial = rng.integers(-64, 64, (4, *shape)).astype(np.float32) / 32
    with tf.device(device):
        variables = [tf.Variable(value) for value in initial]
        program = Program(seed, variables)
        if fused:
            spec = tf.TensorSpec(shape if seed % 2 else [None] * 3)
            program = tf.function(program.__call__, input_signature=[spec] * 2, autograph=False)
        results = [
            *program(tf.identity(a), tf.identity(b)),
            *program(tf.identity(b), tf.identity(a)),
        ]
    return [np.asarray(result) for result in results + variables]


@pytest.mark.parametrize(
    "seed", [*range(QUICK), *(pytest.param(s, marks=pytest.mark.slow) for s in range(QUICK, 200))]
)
def test_fused_unfused_and_cpu_agree(seed):
    shape = SHAPES[(seed + seed // len(SHAPES)) % len(SHAPES)]
    want = run(seed, shape, "/CPU:0", fused=False)
    for fused in (True, False):
        for got, expected in zip(run(seed, shape, "/OPENCL:0", fused), want, strict=True):
            np.testing.assert_allclose(got, expected, rtol=2e-4, atol=2e-4)
