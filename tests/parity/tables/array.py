"""Ops that rearrange elements. tests/test_indexing.py tries them with random arguments too."""

import functools

import numpy as np
import tensorflow as tf

from ..rows import ALL_TYPES, FLOATS, INTEGERS, Row, awkward, data, integers, normal, variable

Exact = functools.partial(Row, tol=0)
Edge = functools.partial(Row, slow=True)
Error = functools.partial(Row, error=True)

NONE = np.zeros(0, int)
# TensorFlow's graph passes abort on constant indices of narrower types, so those are fed.
INDICES = (tf.int32, tf.int64)
CPU_TILES = tuple(dtype for dtype in ALL_TYPES if dtype != tf.uint16)
SliceEdge = functools.partial(Edge, "StridedSlice", Index=INDICES)


def channels_first(op):
    """The CPU has these ops for channels-last images only."""

    def reference(x, block_size, data_format):
        y = op(input=tf.transpose(x, [0, 2, 3, 1]), block_size=block_size)
        return tf.transpose(y, [0, 3, 1, 2])

    return reference


SLICES = [
    Row("Slice", normal(4, 5, 6), [1, 0, 2], [2, -1, 3]),
    Edge("Slice", normal(4, 0), [4, 0], [0, 0]),
    Edge("Slice", normal(), NONE, NONE, launches=False, diff=0),
    Error("Slice", normal(4), [2], [3]),
    Error("Slice", normal(4), [-1], [1]),
    Error("Slice", normal(4, 4), [0], [1]),
    Row(
        "StridedSlice",
        normal(5, 4, 3, 7),
        [4, 0, 0, -2, 1],
        [0, 0, 0, 0, 0],
        [-2, 1, 1, 1, 3],
        end_mask=0b10001,
        ellipsis_mask=0b10,
        new_axis_mask=0b100,
        shrink_axis_mask=0b1000,
        diff=2,
        Index=INDICES,
    ),
    SliceEdge(awkward(3, 21), [0, 0], [0, 0], [1, -1], begin_mask=3, end_mask=3),
    SliceEdge(normal(*[2] * 8), [0, 0], [0, 0], [-1, -1], begin_mask=3, end_mask=3),
    SliceEdge(normal(4, 3), [3], [1], [1]),
    SliceEdge(normal(4, 3), [-99, 1], [99, 2], [2**31 - 1, 1]),
    Edge("StridedSlice", normal(4, 3), data([1]), data([3]), data([1]), Index=tf.int16, diff=0),
    Error("StridedSlice", normal(4), [4], [5], [1], shrink_axis_mask=1),
    Error("StridedSlice", normal(4), [0], [4], [0]),
    Error("StridedSlice", normal(4), [0, 0], [1, 1], [1, 1]),
    Error("StridedSlice", normal(4, 4), [0, 0], [1, 1], [1, 1], ellipsis_mask=3),
    Row("StridedSliceGrad", [7, 6], [5, 1], [0, 6], [-2, 3], normal(3, 2)),
    Edge("StridedSliceGrad", [3, 2], [2], [2], [1], normal(0, 2)),
    Error("StridedSliceGrad", [4], [0], [2], [1], normal(3)),
    Row("TensorStridedSliceUpdate", normal(7, 6), [5, 1], [0, 6], [-2, 3], normal(3, 2)),
    Edge("TensorStridedSliceUpdate", normal(7, 6), [1], [3], [1], normal(1, 1, 6), diff=0),
    Error("TensorStridedSliceUpdate", normal(7, 6), [1], [3], [1], normal(3, 6)),
    Row("ResourceStridedSliceAssign", variable(normal(7, 6)), [1], [7], [2], normal(6), diff=0),
    Row(
        "ResourceStridedSliceAssign",
        variable(normal(4, 130, 128)),
        [0, 9],
        [4, 3],
        [1, -4],
        normal(4, 2, 128),
        diff=0,
    ),
    Error("ResourceStridedSliceAssign", variable(normal(4)), [0], [2], [1], normal(3)),
]

JOINS = [
    Row("Pack", [normal(3, 4), normal(3, 4), normal(3, 4)], axis=-2),
    Edge("Pack", [normal()] * 70),
    Edge("Pack", [normal(0, 2)] * 2, axis=1),
    Error("Pack", [normal(2), normal(3)]),
    Error("Pack", [normal(2), normal(2)], axis=2),
    Row("Unpack", normal(4, 3, 2), num=3, axis=1),
    Edge("Unpack", normal(2, 0), num=2),
    Error("Unpack", normal(4, 3), num=3),
    Row("Concat", 1, [normal(2, 3), normal(2, 1)]),
    Row("ConcatV2", [normal(2, 3, 4), normal(2, 0, 4), normal(2, 5, 4)], -2, diff=2),
    Edge("ConcatV2", [normal(3, i % 4) for i in range(90)], 1),
    Error("ConcatV2", [normal(2, 3), normal(3, 3)], 1),
    Error("ConcatV2", [normal(2, 3), normal(2)], 0),
    Error("ConcatV2", [normal(), normal()], 0),
    Row("Split", -1, normal(3, 8), num_split=4),
    Edge("Split", 0, normal(0, 2), num_split=3),
    Error("Split", 0, normal(5), num_split=2),
    Error("Split", 1, normal(4), num_split=2),
    Row("SplitV", normal(3, 9, 2), [2, -1, 0, 4], 1, num_split=4, Tlen=INDICES),
    Edge("SplitV", normal(9), data([2, 7]), 0, num_split=2, Tlen=tf.int8),
    Error("SplitV", normal(5), [2, 2], 0, num_split=2),
    Error("SplitV", normal(5), [-1, -1], 0, num_split=2),
    Error("SplitV", normal(5), [7, -1], 0, num_split=2),
]

PADS = [
    Row("Pad", normal(3, 4, 5), [[1, 0], [0, 0], [2, 3]], diff=2),
    Edge("Pad", normal(0, 2), [[1, 1], [0, 1]]),
    Error("Pad", normal(3), [[-1, 0]]),
    Error("Pad", normal(3), [[1, 0], [0, 0]]),
    Row("PadV2", normal(3, 4), [[0, 2], [1, 1]], normal()),
    Error("PadV2", normal(3), [[1, 0]], normal(2)),
    Row("MirrorPad", normal(2, 4, 5), [[0, 0], [3, 1], [2, 4]], mode="REFLECT", diff=2),
    Edge("MirrorPad", normal(2, 3), [[2, 2], [0, 3]], mode="SYMMETRIC"),
    Error("MirrorPad", normal(3), [[3, 0]], mode="REFLECT"),
    Error("MirrorPad", normal(3), [[0, 4]], mode="SYMMETRIC"),
    Row("MirrorPadGrad", normal(6, 7), [[2, 2], [1, 3]], mode="SYMMETRIC"),
    Error("MirrorPadGrad", normal(5), [[2, 1]], mode="REFLECT"),
    Row("Tile", normal(2, 1, 3), [2, 4, 3], only=CPU_TILES, diff=2),
    Edge("Tile", normal(2, 3), [2, 3], only=tf.uint16, reference=np.tile, diff=0),
    Edge("Tile", normal(2, 3), [0, 2], only=CPU_TILES),
    Edge("Tile", normal(*[2] * 9), [1, 2, 1] * 3, only=CPU_TILES, diff=0),
    Error("Tile", normal(2), [-1]),
    Error("Tile", normal(2), [1, 1]),
    Row("BroadcastTo", normal(3, 1), [2, 3, 5]),
    Edge("BroadcastTo", normal(1), [0, 0]),
    Error("BroadcastTo", normal(3), [2, 4]),
    Error("BroadcastTo", normal(1, 3), [3]),
    Error("BroadcastTo", normal(1), [-1]),
]

FILLS = [
    Row("Fill", [3, 5], normal()),
    Edge("Fill", [3, 0], normal()),
    Error("Fill", [3, -1], normal()),
    Error("Fill", [3], normal(2)),
    Row("Empty", [3, 5], init=True),
    Error("Empty", [-3]),
    Row("Range", data(-1.5), data(7.3), data(0.4), only=FLOATS),
    Row("Range", data(11), data(-7), data(-4), only=INTEGERS),
    Edge("Range", data(0.3), data(-3.3), data(-0.3), only=FLOATS),
    Edge("Range", data(3), data(3), data(1)),
    Edge("Range", data(-(2**62)), data(2**62 - 1), data(2**60 + 1), only=tf.int64),
    Error("Range", 0, 5, 0),
    Error("Range", 5, 0, 1),
    Error("Range", 0, np.inf, 1),
    Error("Range", 0, [4, 5], 1),
    Row("LinSpace", normal(), normal(), 11),
    Edge("LinSpace", normal(), normal(), 1, launches=False),
    Error("LinSpace", normal(), normal(), 0),
    Exact("OneHot", integers(3, 4, low=-1, high=7), 5, normal(), normal(), axis=1),
    Edge("OneHot", integers(6, high=127), 300, normal(), normal()),
    Edge("OneHot", integers(high=3), 0, normal(), normal()),
    Error("OneHot", [1], -1, 1, 0),
    Error("OneHot", [1], 2, 1, 0, axis=-2),
    Error("OneHot", [1], 2, [1, 1], 0),
    Exact("Snapshot", normal(3, 4)),
    Exact("DeepCopy", normal(3, 4)),
]

PERMUTATIONS = [
    Exact("Transpose", normal(3, 4, 5), [2, 0, 1]),
    Edge("Transpose", normal(67, 130), [-1, 0], diff=0),
    Edge("Transpose", normal(*[2] * 9), [8, 6, 4, 2, 0, 7, 5, 3, 1]),
    Edge("Transpose", normal(3, 0), [1, 0]),
    Error("Transpose", normal(3, 4), [0, 0]),
    Error("Transpose", normal(3, 4), [0, 2]),
    Error("Transpose", normal(3, 4), [0]),
    Exact("ConjugateTranspose", normal(3, 4, 5), [2, 0, 1]),
    Exact("ConjugateTranspose", normal(3, 4), [1, 0], only=tf.complex64),
    Exact("Reverse", normal(3, 4, 5), [True, False, True]),
    Error("Reverse", normal(3, 4), [True]),
    Exact("ReverseV2", normal(3, 4, 5), [-1, 0]),
    Error("ReverseV2", normal(3, 4), [1, -1]),
    Error("ReverseV2", normal(3, 4), [2]),
    Exact("ReverseSequence", normal(5, 2, 4), data([5, 0, 3, 1]), seq_dim=0, batch_dim=2),
    Error("ReverseSequence", normal(2, 3), [1, 1], seq_dim=0, batch_dim=0),
    Error("ReverseSequence", normal(2, 3), [1, 1, 1], seq_dim=1),
    Exact("Roll", normal(3, 4, 5), data([7, -2, 1]), [-1, 0, 2]),
    Edge("Roll", normal(0, 3), 1, 0),
    Error("Roll", normal(3), [1, 1], [0]),
    Error("Roll", normal(3), 1, 1),
    Row("DataFormatDimMap", data([[-4, -1, 0], [1, 2, 3]])),
    Edge("DataFormatDimMap", data([-5, 1, 4]), src_format="NDHWC", dst_format="NCDHW"),
    Error("DataFormatDimMap", [0], src_format="NHWC", dst_format="NHWW"),
    Row("DataFormatVecPermute", normal(4, 2), src_format="HWNC"),
    Edge("DataFormatVecPermute", normal(3), src_format="NDHWC", dst_format="NCWDH"),
    Error("DataFormatVecPermute", normal(3)),
]

DIAGONALS = [
    Exact("Diag", normal(2, 3)),
    Error("Diag", normal()),
    Exact("DiagPart", normal(2, 3, 2, 3)),
    Error("DiagPart", normal(2, 3)),
    Error("DiagPart", normal(2)),
    Exact("MatrixBandPart", normal(2, 4, 5), 1, 2),
    Edge("MatrixBandPart", awkward(6, 5), -1, 0),
    Edge("MatrixBandPart", normal(2, 0, 3), 0, 0),
    Error("MatrixBandPart", normal(3), 0, 0),
    Exact("MatrixDiag", normal(2, 4)),
    Exact("MatrixDiagV2", normal(2, 3, 4), [-1, 1], -1, 5, normal()),
    Exact("MatrixDiagV3", normal(2, 4, 3), [-1, 2], 3, 4, normal()),
    Edge("MatrixDiagV3", normal(2, 0), 0, -1, -1, 0),
    Error("MatrixDiagV3", normal(3), 0, 4, 4, 0),
    Error("MatrixDiagV3", normal(2, 3), [-1, 1], -1, -1, 0),
    Error("MatrixDiagV3", normal(2, 3), [1, 0], -1, -1, 0),
    Exact("MatrixDiagPart", normal(2, 4, 5)),
    Exact("MatrixDiagPartV2", normal(2, 4, 5), [-2, 2], normal()),
    Exact("MatrixDiagPartV3", normal(2, 5, 4), [-3, 1], normal(), align="LEFT_RIGHT"),
    Edge("MatrixDiagPartV3", normal(3, 0), 0, 0),
    Error("MatrixDiagPartV3", normal(3, 3), 3, 0),
    Exact("MatrixSetDiag", normal(2, 4, 5), normal(2, 4)),
    Exact("MatrixSetDiagV2", normal(2, 4, 5), normal(2, 3, 4), [-1, 1]),
    Exact("MatrixSetDiagV3", normal(2, 4, 5), normal(2, 5, 4), [-2, 2], align="RIGHT_RIGHT"),
    Error("MatrixSetDiagV3", normal(3, 3), normal(3), 1),
]

BLOCKS = [
    Exact("SpaceToBatch", normal(2, 3, 5, 2), [[1, 0], [0, 1]], block_size=2),
    Error("SpaceToBatch", normal(2, 4, 4), [[0, 0], [0, 0]], block_size=2),
    Exact("BatchToSpace", normal(8, 2, 3, 2), [[1, 0], [0, 1]], block_size=2),
    Exact("SpaceToBatchND", normal(2, 5, 4, 3, 2), [3, 1, 2], [[1, 0], [0, 0], [2, 1]]),
    Edge("SpaceToBatchND", normal(0, 4), [2], [[0, 0]]),
    Error("SpaceToBatchND", normal(1, 5), [2], [[0, 0]]),
    Error("SpaceToBatchND", normal(1, 4), [0], [[0, 0]]),
    Error("SpaceToBatchND", normal(1, 4), [2], [[-1, 1]]),
    Exact("BatchToSpaceND", normal(12, 2, 3, 2), [3, 2], [[1, 0], [2, 1]]),
    Error("BatchToSpaceND", normal(5, 2), [2], [[0, 0]]),
    Error("BatchToSpaceND", normal(4, 2), [2], [[3, 2]]),
    Exact("SpaceToDepth", normal(2, 4, 6, 3), block_size=2),
    Edge(
        "SpaceToDepth",
        normal(2, 2, 3, 6),
        block_size=3,
        data_format="NCHW",
        reference=channels_first(tf.raw_ops.SpaceToDepth),
    ),
    Error("SpaceToDepth", normal(1, 3, 4, 1), block_size=2),
    Exact("DepthToSpace", normal(2, 2, 3, 12), block_size=2),
    Edge(
        "DepthToSpace",
        normal(2, 18, 2, 3),
        block_size=3,
        data_format="NCHW",
        reference=channels_first(tf.raw_ops.DepthToSpace),
    ),
    Error("DepthToSpace", normal(1, 2, 2, 6), block_size=2),
]

ROWS = [*SLICES, *JOINS, *PADS, *FILLS, *PERMUTATIONS, *DIAGONALS, *BLOCKS]
