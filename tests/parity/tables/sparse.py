"""Sparse and ragged tensors."""

import functools

import numpy as np

from ..rows import Row, data, normal

Edge = functools.partial(Row, slow=True)
Error = functools.partial(Row, error=True)

SHAPE = [5, 6]
ORDERED = data([[0, 1], [0, 4], [2, 0], [2, 3], [2, 5], [3, 3]])
SHUFFLED = data([[2, 5], [0, 4], [3, 3], [2, 0], [0, 1], [2, 3]])
VALUES = normal(6)
EMPTY = data(np.zeros((0, 2))), normal(0), SHAPE

ROWS = [
    Row("SparseToDense", ORDERED, SHAPE, VALUES, normal()),
    Edge("SparseToDense", SHUFFLED, [900, 700], normal(), 0, validate_indices=False, diff=0),
    Edge("SparseToDense", data([1, 3]), [4], normal(2), normal(), diff=0),
    Edge("SparseToDense", data(1), [4], normal(), normal(), diff=0),
    Error("SparseToDense", ORDERED, [30], VALUES, 0),
    Error("SparseToDense", ORDERED, SHAPE, normal(5), 0),
    Row("SparseTensorDenseMatMul", SHUFFLED, VALUES, SHAPE, normal(6, 4)),
    *(
        Edge("SparseTensorDenseMatMul", ORDERED, VALUES, SHAPE, b, adjoint_a=True, adjoint_b=flag)
        for b, flag in [(normal(5, 4), False), (normal(4, 5), True)]
    ),
    Edge("SparseTensorDenseMatMul", *EMPTY, normal(6, 4), diff=0),
    Error("SparseTensorDenseMatMul", ORDERED, VALUES, SHAPE, normal(5, 4)),
    Error("SparseTensorDenseMatMul", ORDERED, normal(5), SHAPE, normal(6, 4)),
    Row("SparseReshape", SHUFFLED, SHAPE, [3, -1, 2]),
    Edge("SparseReshape", SHUFFLED, [2**20, 2**20], [-1]),
    Error("SparseReshape", ORDERED, SHAPE, [4, -1]),
    Error("SparseReshape", ORDERED, SHAPE, [-1, -1]),
    Row("SparseReorder", SHUFFLED, VALUES, SHAPE),
    Edge("SparseReorder", *EMPTY, diff=0),
    Error("SparseReorder", SHUFFLED, normal(5), SHAPE),
    Row("SparseConcat", [ORDERED, ORDERED], [VALUES, VALUES], [SHAPE, [5, 9]], concat_dim=-1),
    Error("SparseConcat", [ORDERED, ORDERED], [VALUES, VALUES], [SHAPE, [5, 9]], concat_dim=0),
    Row("SparseSlice", ORDERED, VALUES, SHAPE, [0, 1], [3, 9]),
    Edge("SparseSlice", ORDERED, VALUES, SHAPE, [7, 0], [1, 1]),
    Error("SparseSlice", ORDERED, VALUES, SHAPE, [0], [3]),
    Row("SparseSliceGrad", normal(2), ORDERED, [0, 2], data([[0, 2], [2, 1]])),
    Error("SparseSliceGrad", normal(3), ORDERED, [0, 2], [[0, 2], [2, 1]]),
    Row("SparseSplit", -1, ORDERED, VALUES, SHAPE, num_split=4),
    Error("SparseSplit", 0, ORDERED, VALUES, SHAPE, num_split=6),
    Row("SparseFillEmptyRows", SHUFFLED, VALUES, SHAPE, normal()),
    Edge("SparseFillEmptyRows", *EMPTY, normal()),
    Error("SparseFillEmptyRows", ORDERED, VALUES, [3, 6], 0),
    Row("SparseFillEmptyRowsGrad", data([4, 0, 2]), normal(6)),
    Row("RaggedFillEmptyRows", data([0, 0, 2, 2, 2, 3]), VALUES, 5, normal()),
    Error("RaggedFillEmptyRows", [0, 5], normal(2), 5, 0),
    Row("RaggedFillEmptyRowsGrad", data([0, 2, 4]), normal(6)),
]
