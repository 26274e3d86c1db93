"""Gathers, scatters, segments and counts.

A scatter takes one of four routes by its sizes: a reduction for integers, a search of a short
list, sorted runs written in place, or sorted runs read through a view if most rows get nothing.
"""

import functools

import numpy as np
import tensorflow as tf

from ..rows import (
    FLOATS,
    FULL_FLOATS,
    Row,
    awkward,
    data,
    distinct,
    generated,
    integers,
    normal,
    positive,
    variable,
)

Edge = functools.partial(Row, slow=True)
Error = functools.partial(Row, error=True)

NONE = np.zeros(0, int)
PAIRS = data([[2, 1], [0, 3], [2, 1], [1, 0]])
UNIQUE_PAIRS = data([[2, 1], [0, 3], [1, 0]])
SORTED_IDS = data([0, 0, 0, 2, 3, 3, 6])


def padded_tokens(count, vocabulary):
    """A third are the padding token, which makes one long run."""
    return generated(lambda rng, _: rng.integers(0, vocabulary, count) * (rng.random(count) > 0.33))


GATHERS = [
    Row("Gather", normal(5, 3), integers(2, 4, high=5)),
    Row("GatherV2", normal(3, 5, 4), integers(2, 6, high=5), -2),
    Row("GatherV2", normal(2, 3, 5, 4), integers(2, 6, high=5), 2, batch_dims=1),
    Edge("GatherV2", normal(2, 3, 5), integers(2, 3, 4, high=5), -1, batch_dims=-1),
    Edge("GatherV2", awkward(21), integers(high=21), 0),
    Edge("GatherV2", normal(0, 3), NONE, 0),
    Error("GatherV2", normal(3), [0], 1),
    Error("GatherV2", normal(), [0], 0),
    Error("GatherV2", normal(2, 3), [[0], [0], [0]], 1, batch_dims=1),
    Error("GatherV2", normal(2, 3), [[0], [0]], 0, batch_dims=1),
    Row("GatherNd", normal(3, 4, 5), PAIRS),
    Edge("GatherNd", normal(3, 4), np.zeros((2, 0)), diff=0),
    Edge("GatherNd", normal(3, 4), data([[0, 4], [-1, 0], [1, 1]]), bad_indices_policy="IGNORE"),
    Error("GatherNd", normal(3), [[0, 0]]),
    Error("GatherNd", normal(0, 3), [[0]]),
    Error("GatherNd", normal(3), [[0]], bad_indices_policy="SOMETIMES"),
    Error("GatherNd", normal(3), [[3]], bad_indices_policy="ERROR"),
    Row("ResourceGather", variable(normal(5, 3)), integers(2, 4, high=5)),
    Edge("ResourceGather", variable(normal(2, 5, 3)), integers(2, 4, high=5), batch_dims=1, diff=0),
    Error("ResourceGather", variable(normal()), [0]),
    Row("ResourceGatherNd", variable(normal(3, 4, 5)), PAIRS),
]

SCATTERS = [
    Row("ScatterNd", PAIRS, normal(4, 2), [3, 4, 2], diff=2),
    Row("ScatterNd", integers(9000, 2, high=3), normal(9000), [3, 3], only=tf.int64),
    Edge("ScatterNd", integers(3, 200, 2, high=40), normal(3, 200, 3), [40, 41, 3]),
    Edge("ScatterNd", np.zeros((0, 1)), normal(0, 2), [3, 2]),
    Edge(
        "ScatterNd",
        data([[0, 4], [-1, 0], [1, 1]]),
        normal(3),
        [3, 4],
        bad_indices_policy="IGNORE",
        diff=0,
    ),
    Edge("ScatterNd", NONE, normal(0), [0], diff=0),
    Error("ScatterNd", np.zeros((0, 1)), normal(0, 4), [3, 2]),
    Error("ScatterNd", [[0]], normal(2), [3]),
    Error("ScatterNd", [[0, 0]], normal(1), [3]),
    Error("ScatterNd", [[0]], normal(1), [0]),
    Error("ScatterNd", [[0]], normal(1), [-1]),
    Error("ScatterNd", [[3]], normal(1), [3], bad_indices_policy="ERROR"),
    Row("ScatterNdNonAliasingAdd", normal(3, 4, 2), PAIRS, normal(4, 2)),
    Row("TensorScatterUpdate", normal(3, 4, 2), UNIQUE_PAIRS, normal(3, 2)),
    Edge("TensorScatterUpdate", normal(3, 4, 2), PAIRS, normal(4, 2), diff=0),
    Edge("TensorScatterUpdate", normal(0, 2), np.zeros((0, 1)), normal(0, 2), diff=0),
    Error("TensorScatterUpdate", normal(3, 2), [[0]], normal(1, 3)),
    *(
        Row(f"TensorScatter{name}", distinct(3, 4, 2), PAIRS, normal(4, 2))
        for name in ("Add", "Sub", "Min", "Max")
    ),
    *(
        Row(f"ResourceScatterNd{name}", variable(normal(3, 4, 2)), PAIRS, normal(4, 2))
        for name in ("Update", "Add", "Sub", "Min", "Max")
    ),
    Error("ResourceScatterNdAdd", variable(normal(3, 2)), [[0]], normal(1, 3)),
    *(
        row
        for name in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max")
        for row in (
            Row(f"ResourceScatter{name}", variable(normal(5, 3)), data([4, 1, 4]), positive(3, 3)),
            Row(
                f"ResourceScatter{name}",
                variable(normal(900, 7)),
                integers(2, 300, high=900),
                positive(2, 300, 7),
                slow=name != "Sub",
            ),
        )
    ),
    Edge("ResourceScatterAdd", variable(normal(5, 3)), data([4, 1, 4]), normal()),
    Edge("ResourceScatterAdd", variable(normal(5, 3)), NONE, normal(0, 3), launches=False),
    Error("ResourceScatterAdd", variable(normal(5, 3)), [0], normal(3)),
    *(
        Row(f"Inplace{name}", normal(5, 3), data([-1, 7, 0]), normal(3, 3))
        for name in ("Update", "Add", "Sub")
    ),
    Error("InplaceAdd", normal(5, 3), [0], normal(2, 3)),
]

SEGMENTS = [
    Row("UnsortedSegmentSum", normal(2, 5, 3), integers(2, 5, low=-1, high=6), 7),
    # Equality shows that a few rows with one id are added in the CPU's order. Many go through a
    # tree, which is exact on small integers.
    *(
        Row("UnsortedSegmentSum", values, ids, rows, tol=0, diff=0, only=FULL_FLOATS)
        for values, ids, rows in [
            (normal(5000, 9), integers(5000, high=300), 7000),
            (normal(5000, 9), integers(5000, high=300), 300),
            (integers(5000, 9, low=-9, high=9), padded_tokens(5000, 7000), 7000),
            (integers(5000, 9, low=-9, high=9), padded_tokens(5000, 40), 40),
        ]
    ),
    Edge("UnsortedSegmentSum", normal(600, 3), integers(600, low=-9, high=900), 900),
    Edge("UnsortedSegmentSum", normal(4), 2, 3),
    Edge("UnsortedSegmentSum", normal(0, 3), NONE, 2),
    Error("UnsortedSegmentSum", normal(3), [0, 1], 2),
    Error("UnsortedSegmentSum", normal(2), [0, 1], -1),
    *(
        row
        for name in ("Prod", "Min", "Max")
        for row in (
            Row(f"UnsortedSegment{name}", normal(8, 3), integers(8, low=-1, high=5), 6),
            Edge(f"UnsortedSegment{name}", normal(600, 3), integers(600, high=900), 900),
        )
    ),
    Edge("UnsortedSegmentMax", data([1, np.nan, -np.inf]), data([0, 0, 1]), 3, only=FLOATS, diff=0),
    *(
        Row(f"Segment{name}", normal(7, 3), SORTED_IDS)
        for name in ("Sum", "Mean", "Prod", "Min", "Max")
    ),
    Edge("SegmentSum", normal(0, 3), NONE),
    Edge("SegmentMax", data([1, np.nan, -np.inf]), data([0, 0, 2]), only=FLOATS, diff=0),
    Error("SegmentSum", normal(3), [0, 2, 1]),
    Error("SegmentSum", normal(2), [-1, 0]),
    Error("SegmentSum", normal(3), [0, 1]),
    *(
        row
        for op in ("SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN")
        for row in (
            Row(op, normal(5, 3), integers(7, high=5), SORTED_IDS),
            Row(f"{op}WithNumSegments", normal(5, 3), integers(7, high=5), SORTED_IDS, 9),
            Row(f"{op}Grad", normal(7, 3), integers(7, high=5), SORTED_IDS, 6),
            Row(f"{op}GradV2", normal(7, 3), integers(7, high=9), SORTED_IDS, 9),
        )
    ),
    Edge("SparseSegmentMeanWithNumSegments", normal(5, 3), NONE, NONE, 2, diff=0),
    Edge("SparseSegmentSumGradV2", normal(2, 3), NONE, NONE, 4),
    Error("SparseSegmentSum", normal(5, 3), [0, 1], [0]),
    Error("SparseSegmentSum", normal(5, 3), [0, 1, 2], [0, 2, 1]),
    Error("SparseSegmentSumGradV2", normal(2, 3), [0, 4], [0, 1], 4),
]

COUNTS = [
    Row("Bincount", integers(4, 9, high=8), 6, normal(4, 9)),
    Row("Bincount", integers(5000, high=700), 600, NONE),
    Edge("Bincount", NONE, 3, NONE),
    Error("Bincount", [1], -1, NONE),
    Error("Bincount", [1, 2], 3, normal(3)),
    Row("DenseBincount", integers(4, 9, high=8), 6, normal(4, 9)),
    Edge("DenseBincount", integers(40, 20, high=30), 25, NONE, binary_output=True),
    Edge("DenseBincount", integers(9, high=8), 6, NONE),
    Error("DenseBincount", [[[1]]], 3, NONE),
    Row("HistogramFixedWidth", normal(40, 30), [-2, 3], 7),
    # Values on the edges of bins land where the CPU's doubles put them.
    Row(
        "HistogramFixedWidth",
        data([*np.linspace(-0.7, 2.3, 31), np.inf, -np.inf, -1e-30]),
        [-0.7, 2.3],
        30,
        only=FLOATS,
    ),
    Error("HistogramFixedWidth", normal(3), [1, 1], 2),
    Error("HistogramFixedWidth", normal(3), [0, np.inf], 2),
    Error("HistogramFixedWidth", normal(3), [0, 1], 0),
]

ROWS = [*GATHERS, *SCATTERS, *SEGMENTS, *COUNTS]
