"""Two runs agree bit for bit."""

import hashlib

import numpy as np
import processes
import pytest
import tensorflow as tf

import tf_opencl  # noqa: F401

from . import models


def print_digest():
    tf.config.experimental.enable_op_determinism()
    with pytest.raises(tf.errors.InvalidArgumentError, match="needs a seed"):
        tf.raw_ops.TruncatedNormal(shape=[1], dtype=tf.float32)
    results = models.trained(dropout=0.3).get_weights()
    # Sums whose order would change from run to run if they used atomics.
    rng = np.random.default_rng(0)
    data, ids = rng.standard_normal((20_000, 4), "float32"), rng.integers(0, 7, 20_000)
    results.append(tf.math.unsorted_segment_sum(data, ids, 7))
    results.append(tf.scatter_nd(ids[:, None], data, [7, 4]))
    results += [tf.cumsum(data.ravel()), *tf.unique_with_counts(data.ravel().round(3))]
    results.append(tf.reduce_sum(data))
    results.append(tf.matmul(data, data, transpose_a=True))
    print(hashlib.sha256(b"".join(np.asarray(x).tobytes() for x in results)).hexdigest())


def test_two_processes_agree():
    first, second = (processes.run(print_digest)[0] for _ in range(2))
    assert len(first.strip()) == 64 and first == second
