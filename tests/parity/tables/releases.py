"""Calls that TensorFlow's CPU refuses in one release and takes in another: see cc/ops/release.h.

Where only a value changed, the op's own rows follow the CPU by themselves.
"""

import functools

import numpy as np

from ..rows import BEFORE_2_23, Row, normal, variable

Later = functools.partial(Row, error=BEFORE_2_23)
Empty = functools.partial(Later, diff=0, launches=False)

ROWS = [
    Later("MatrixBandPart", normal(3, 3), 4, 0),
    Later("MatrixBandPart", normal(3, 3), 0, 2**40),
    Empty("ResizeNearestNeighbor", normal(2, 5, 7, 3), [0, 2]),
    Empty("ResizeNearestNeighbor", normal(1, 0, 7, 3), [2, 0]),
    Empty("ResizeNearestNeighbor", normal(1, 5, 7, 0), [2, 2]),
    Empty("ResizeNearestNeighborGrad", normal(1, 0, 2, 1), [0, 2]),
    Later("TensorScatterUpdate", normal(3), [0], normal(1), diff=0),
    Later("TensorScatterUpdate", normal(3, 2), [2, 1], normal(), diff=0),
    Later("TensorScatterAdd", normal(3, 2), [[2], [0], [2]], normal(), diff=0),
    Row(
        "ResourceScatterAdd",
        variable(normal(2)),
        np.zeros(0, int),
        normal(1),
        error=not BEFORE_2_23,
        launches=False,
    ),
]
