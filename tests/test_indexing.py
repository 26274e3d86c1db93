"""Array ops with random arguments, valid or not, and indices out of range.

The random cases are int32, which is evaluated on the host and so needs no programs. They check
each op's own logic; the parity tables check the kernels that are generated from it.
"""

import keras
import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, REFERENCE, assert_on_device, strictly_on
from processes import run_python

import tf_opencl

CASES = 150
ALIGNMENTS = ["LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"]


class Draw:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def ints(self, low, high, *shape):
        """From `low` to `high`, both included."""
        return self.rng.integers(low, high + 1, shape, dtype=np.int32)

    def int(self, low, high):
        return int(self.ints(low, high))

    def shape(self, low_rank=0, high_rank=4):
        rank = self.int(low_rank, high_rank)
        return self.rng.choice(5, rank, p=[0.04, 0.16, 0.3, 0.3, 0.2]).tolist()

    def tensor(self, shape):
        return self.ints(1, 99, *shape)

    def mask(self, bits, chance):
        return sum(int(self.rng.random() < chance) << bit for bit in range(bits))


def subscript(draw, rank):
    terms = draw.int(1, rank + 1)
    return {
        "begin": draw.ints(-4, 3, terms),
        "end": draw.ints(-5, 5, terms),
        "strides": draw.rng.choice([1, 1, 1, 2, 3, -1, -2], terms).astype(np.int32),
        "begin_mask": draw.mask(terms, 0.5),
        "end_mask": draw.mask(terms, 0.6),
        "ellipsis_mask": draw.mask(terms, 0.15),
        "new_axis_mask": draw.mask(terms, 0.2),
        "shrink_axis_mask": draw.mask(terms, 0.15),
    }


def shape_on_cpu(op, **arguments):
    """The shape of the op's result, or any shape if it fails."""
    result = outcome(REFERENCE, op, arguments)
    return (2,) if isinstance(result, type) else result[0].shape


def strided_slice(draw):
    x = draw.tensor(draw.shape(1))
    return {"input": x, **subscript(draw, x.ndim)}


def strided_slice_grad(draw):
    arguments = strided_slice(draw)
    dy = draw.tensor(shape_on_cpu("StridedSlice", **arguments))
    return {"shape": np.int32(arguments.pop("input").shape), "dy": dy, **arguments}


def strided_slice_update(draw):
    arguments = strided_slice(draw)
    shape = shape_on_cpu("StridedSlice", **arguments)
    return {"value": draw.tensor(shape[draw.int(0, 1) :]), **arguments}


def slice_(draw):
    x = draw.tensor(draw.shape(1, 3))
    return {"input": x, "begin": draw.ints(0, 1, x.ndim), "size": draw.ints(-1, 2, x.ndim)}


def split_v(draw):
    x = draw.tensor(draw.shape(1))
    sizes = draw.rng.permutation([draw.int(-1, 0), draw.int(0, 2), draw.int(0, 1)])
    return {"value": x, "size_splits": sizes, "axis": draw.int(-2, 1), "num_split": 3}


def mirror_pad(draw):
    x = draw.tensor(np.add(draw.shape(1, 3), 1))
    mode = draw.rng.choice(["REFLECT", "SYMMETRIC"])
    return {"input": x, "paddings": draw.ints(0, 2, x.ndim, 2), "mode": mode}


def mirror_pad_grad(draw):
    arguments = mirror_pad(draw)
    return arguments | {"input": draw.tensor(shape_on_cpu("MirrorPad", **arguments))}


def tile(draw):
    x = draw.tensor(draw.shape())
    return {"input": x, "multiples": draw.ints(0, 2, x.ndim)}


def range_(draw):
    return {"start": draw.int(-9, 9), "limit": draw.int(-9, 9), "delta": draw.int(-4, 4)}


def roll(draw):
    count = draw.int(0, 3)
    x = draw.tensor(draw.shape(1))
    return {"input": x, "shift": draw.ints(-9, 9, count), "axis": draw.ints(-2, 1, count)}


def band(draw):
    return {"k": np.sort(draw.ints(-2, 2, draw.int(1, 2))), "align": draw.rng.choice(ALIGNMENTS)}


def matrix_diag_part(draw):
    return {"input": draw.tensor(draw.shape(2, 3)), "padding_value": -1, **band(draw)}


def matrix_set_diag(draw):
    arguments = matrix_diag_part(draw)
    diagonal = draw.tensor(shape_on_cpu("MatrixDiagPartV3", **arguments))
    del arguments["padding_value"]
    return {"diagonal": diagonal, **arguments}


def matrix_diag(draw):
    arguments = matrix_set_diag(draw)
    rows, columns = (draw.rng.choice([n, n, -1, n + 1]) for n in arguments.pop("input").shape[-2:])
    return {"num_rows": rows, "num_cols": columns, "padding_value": -1, **arguments}


def space_to_batch(draw):
    x = draw.tensor(draw.shape(2))
    block = draw.ints(1, 3, draw.int(1, x.ndim - 1))
    before = draw.ints(0, 2, block.size)
    after = -(before + x.shape[1 : 1 + block.size]) % block
    return {"input": x, "block_shape": block, "paddings": np.stack([before, after], 1)}


def batch_to_space(draw):
    arguments = space_to_batch(draw)
    x = draw.tensor(shape_on_cpu("SpaceToBatchND", **arguments))
    return {"input": x, "block_shape": arguments["block_shape"], "crops": arguments["paddings"]}


def gather(draw):
    params = draw.tensor(np.add(draw.shape(1), 1))
    axis = draw.int(0, params.ndim - 1)
    batch_dims = draw.int(0, axis)
    indices = draw.ints(0, params.shape[axis] - 1, *params.shape[:batch_dims], *draw.shape(0, 2))
    return {"params": params, "indices": indices, "axis": axis, "batch_dims": batch_dims}


def gather_nd(draw):
    params = draw.tensor(np.add(draw.shape(1, 3), 1))
    indices = draw.ints(-1, 3, *draw.shape(1, 2), draw.int(1, params.ndim))
    return {"params": params, "indices": indices, "bad_indices_policy": "IGNORE"}


def tensor_scatter(draw):
    tensor = draw.tensor(np.add(draw.shape(1, 3), 2))
    indices = draw.ints(0, 1, *draw.shape(1, 2), draw.int(1, tensor.ndim))
    updates = draw.tensor(indices.shape[:-1] + tensor.shape[indices.shape[-1] :])
    return {"tensor": tensor, "indices": indices, "updates": updates}


RANDOM_ARGUMENTS = {
    "StridedSlice": strided_slice,
    "StridedSliceGrad": strided_slice_grad,
    "TensorStridedSliceUpdate": strided_slice_update,
    "Slice": slice_,
    "SplitV": split_v,
    "MirrorPad": mirror_pad,
    "MirrorPadGrad": mirror_pad_grad,
    "Tile": tile,
    "Range": range_,
    "Roll": roll,
    "MatrixDiagPartV3": matrix_diag_part,
    "MatrixSetDiagV3": matrix_set_diag,
    "MatrixDiagV3": matrix_diag,
    "SpaceToBatchND": space_to_batch,
    "BatchToSpaceND": batch_to_space,
    "GatherV2": gather,
    "GatherNd": gather_nd,
    **{f"TensorScatter{name}": tensor_scatter for name in ("Update", "Add", "Sub", "Min", "Max")},
}


def outcome(device, op, arguments):
    """The op's results as arrays, or the class of its error."""
    try:
        with strictly_on(device):
            return [y.numpy() for y in tf.nest.flatten(getattr(tf.raw_ops, op)(**arguments))]
    except tf.errors.OpError as error:
        return type(error)


@pytest.mark.parametrize("op", RANDOM_ARGUMENTS)
def test_random_arguments_give_the_cpus_result_or_error(op):
    results = 0
    for seed in range(CASES):
        arguments = RANDOM_ARGUMENTS[op](Draw(seed))
        got, want = outcome(DEVICE, op, arguments), outcome(REFERENCE, op, arguments)
        if isinstance(got, type) or isinstance(want, type):
            assert got is want, arguments
            continue
        results += 1
        for g, w in zip(got, want, strict=True):
            np.testing.assert_array_equal(g, w, str(arguments), strict=True)
    assert results > CASES // 5


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int32", "bool"])
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "graph"])
def test_keras_slice_update_clamps_its_start(dtype, wrap):
    """Its op is not among tf.raw_ops, and so has no row in the parity tables."""
    x, update = np.arange(60).reshape(3, 5, 4) % 3, np.arange(16).reshape(2, 2, 4) % 2 * 7
    slice_update = wrap(lambda *arguments: keras.ops.slice_update(*arguments))
    for start, (i, j) in [([1, 2, 0], (1, 2)), ([-1, 9, 1], (0, 3))]:
        want = x.copy()
        want[i : i + 2, j : j + 2] = update
        with strictly_on(DEVICE):
            got = slice_update(tf.cast(x, dtype), tf.constant(start), tf.cast(update, dtype))
        assert_on_device(got)
        np.testing.assert_array_equal(got, want.astype(dtype), strict=True)


BAD_INDICES = np.array([-1, 5, 2**32 + 1, -(2**32) + 1, 2**63 - 1, -(2**63)])


def test_gathering_out_of_range_gives_zeros():
    x = np.arange(1, 11, dtype=np.float32).reshape(5, 2)
    indices = np.append(BAD_INDICES, 3)
    want = np.concatenate([np.zeros((6, 2), np.float32), x[3:4]])
    with strictly_on(DEVICE):
        np.testing.assert_array_equal(tf.gather(x, indices), want)
        np.testing.assert_array_equal(tf.gather(x.T, indices, axis=1), want.T)
        pairs = np.stack([indices, np.ones_like(indices)], 1)
        np.testing.assert_array_equal(tf.gather_nd(x, pairs), want[:, 1])


@pytest.mark.parametrize("repeats", [1, 200])
def test_scattering_out_of_range_is_ignored(repeats):
    indices = np.tile(np.append(BAD_INDICES, 3), repeats)
    updates = np.ones((indices.size, 2), np.float32)
    want = np.zeros((5, 2), np.float32)
    want[3] = repeats
    with strictly_on(DEVICE):
        table = tf.Variable(tf.zeros([5, 2]))
        table.scatter_add(tf.IndexedSlices(tf.constant(updates), tf.constant(indices)))
        np.testing.assert_array_equal(table, want)
        np.testing.assert_array_equal(tf.scatter_nd(indices[:, None], updates, [5, 2]), want)
        np.testing.assert_array_equal(tf.math.unsorted_segment_sum(updates, indices, 5), want)


def test_a_scatter_leaves_earlier_reads_and_inputs_alone():
    with strictly_on(DEVICE):
        table = tf.Variable(tf.ones([5, 2]))
        before = table.read_value()
        table.scatter_add(tf.IndexedSlices(tf.ones([1, 2]), tf.constant([3])))
        changed = tf.tensor_scatter_nd_add(before, [[3]], tf.ones([1, 2]))
    np.testing.assert_array_equal(before, np.ones((5, 2)))
    np.testing.assert_array_equal(changed, table)
    assert table.numpy().sum() == 12


def test_nan_sorts_as_the_largest_key():
    with strictly_on(DEVICE):
        top = tf.math.top_k([1.0, np.nan, np.inf, -np.nan, -0.0, 0.0], 6)
    assert top.indices.numpy().tolist() == [1, 3, 2, 0, 4, 5]


CHECKED = """
import pytest, tensorflow as tf, tf_opencl

tf.config.set_soft_device_placement(False)
with tf.device("/OPENCL:0"):
    x = tf.ones([3])
    table = tf.Variable(x)
    for bad in [
        lambda: tf.gather(x, [3]),
        lambda: tf.function(lambda x, i: tf.gather(x, i) + 1)(x, tf.constant([-1])),
        lambda: tf.gather_nd(x, [[3]]),
        lambda: tf.scatter_nd([[3]], [1.0], [3]),
        lambda: table.scatter_add(tf.IndexedSlices(x, tf.constant([0, 1, 3]))),
        lambda: tf.math.unsorted_segment_sum(x, [0, 1, 3], 3),
        lambda: tf.sparse.segment_sum(x, [0, 3], [0, 1], 2),
        lambda: tf.reverse_sequence(x[None], [4], 1),
        lambda: tf.raw_ops.Bincount(arr=[-1], size=2, weights=[1.0]),
        lambda: tf.sparse.to_dense(tf.SparseTensor([[1], [0]], [1.0, 2.0], [3])),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            bad()
    assert table.numpy().tolist() == [1, 1, 1]
    assert tf.math.unsorted_segment_sum(x, [0, -1, 0], 1).numpy().tolist() == [2]
"""


def test_checks_turn_bad_indices_into_errors():
    run_python(CHECKED, TF_OPENCL_CHECKS="1")


def test_stitching_a_shape_needs_no_launch():
    with strictly_on(DEVICE):
        indices = [tf.range(4), tf.constant([1, 3])]
        sizes = [tf.constant([5, 6, 7, 8]), tf.constant([1, 1])]
        with tf_opencl.profile() as profile:
            shape = tf.dynamic_stitch(indices, sizes)
    assert shape.numpy().tolist() == [5, 1, 7, 1]
    assert not profile.rows()
