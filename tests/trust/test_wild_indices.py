"""Whatever an op's integers are, it ends, and it writes only to its own tensors.

Each index, size and axis of the parity rows is given values out of range. Stray stores that miss
by a little hit the fences between the tensors; on a CPU runtime, those far off are a segfault.
"""

import collections
import contextlib
import zlib

import numpy as np
import processes
import pytest
import tensorflow as tf
from parity import compare, registry, tables
from parity.device import DEVICE

import tf_opencl

ROWS = collections.defaultdict(list)
for table in tables.load().values():
    for row in table:
        if not row.error and registry.admitted_choices(row):
            ROWS[row.op].append(row)
FENCE = 0x5A
REFUSALS = (
    tf.errors.InvalidArgumentError,
    tf.errors.OutOfRangeError,
    tf.errors.ResourceExhaustedError,
    tf.errors.UnimplementedError,
)
QUICK_OPS = (
    "GatherV2",
    "GatherNd",
    "ResourceScatterAdd",
    "ScatterNd",
    "SparseSegmentSum",
    "ReverseSequence",
    "CropAndResizeGradImage",
    "SparseSoftmaxCrossEntropyWithLogits",
    "MaxPoolGradWithArgmax",
    "CTCLoss",
    "SparseTensorDenseMatMul",
)


def build_fences():
    """Tensors with gaps between them, into which the pool puts the next small ones."""
    gaps = [256] * 24 + [512, 1024, 2048, 4096] * 4
    sizes = [size for gap in gaps for size in (gap, 4096)]
    return [tf.identity(np.full(size, FENCE, "uint8")) for size in sizes][1::2]


def are_intact(fences):
    """A tensor's own numpy() would answer from the copy that it made the first time."""
    return np.all(tf.concat(fences, 0).numpy() == FENCE)


def spoil(array, rng):
    limits = np.iinfo(array.dtype)
    wild = [-1, -70, -1000, 70, 300, 1000, limits.min, limits.max, limits.max // 4 + 1]
    chosen = rng.random(array.shape) < max(0.3, 1 / array.size)
    array[chosen] = rng.choice(np.array(wild, array.dtype), array.shape)[chosen]


def wild_calls(row, rounds):
    rng = np.random.default_rng(zlib.crc32(row.op.encode()))
    choice = registry.admitted_choices(row)[0]
    for position, array in enumerate(compare.Call(row, choice).arrays()):
        for _ in range(rounds if array.size and array.dtype in (np.int32, np.int64) else 0):
            call = compare.Call(row, choice)
            spoil(call.arrays()[position], rng)
            yield call


def run_between_fences(rows_per_op, rounds, *ops):
    fences = build_fences()
    for op in ops:
        for row in ROWS[op][: int(rows_per_op)]:
            for call in wild_calls(row, int(rounds)):
                print(op, [a.tolist() for a in call.arrays() if a.dtype.kind == "i"], flush=True)
                with contextlib.suppress(*REFUSALS):
                    compare.run(call, DEVICE, 0)
                assert are_intact(fences)
    tf_opencl.kernel("y[i + 70] = 0;", ["x"], ["y"])(tf.ones([1]))
    assert not are_intact(fences), "the fences don't catch a stray store"


def check(ops, rows_per_op, rounds):
    written = processes.run(
        run_between_fences, rows_per_op, rounds, *ops, TF_OPENCL_MEMORY_LIMIT="128M"
    )
    return {line.split()[0] for line in written.stdout.splitlines()}


@pytest.mark.parametrize(
    "job",
    [
        lambda size: tf.histogram_fixed_width([0.5], [0.0, 1.0], size),
        lambda size: tf.image.resize(tf.ones([1, 2, 2, 1]), [1, size]),
        lambda size: tf.raw_ops.ResizeNearestNeighborGrad(grads=[[[[1.0]]]], size=[size, 1]),
    ],
    ids=["histogram", "resize", "gradient of resize"],
)
def test_a_table_too_large_for_the_host_to_prepare_is_refused(job):
    with pytest.raises(tf.errors.UnimplementedError, match="at most"), tf.device(DEVICE):
        job(2**24 + 1)


def test_an_image_with_too_many_elements_is_a_bad_argument():
    with pytest.raises(tf.errors.InvalidArgumentError, match="too many"), tf.device(DEVICE):
        tf.image.resize(tf.ones([5, 1, 1, 2]), [2**31 - 1] * 2)


def test_a_sample_of_ops():
    assert check(QUICK_OPS, rows_per_op=1, rounds=4) == set(QUICK_OPS)


@pytest.mark.slow
@pytest.mark.parametrize("part", range(8))
def test_every_op(part):
    assert check(list(ROWS)[part::8], rows_per_op=3, rounds=6)
