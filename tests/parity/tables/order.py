"""Ops that sort, search, select and accumulate."""

import functools

import numpy as np
import tensorflow as tf

from ..rows import (
    ALL_TYPES,
    FLOATS,
    FULL_FLOATS,
    INTEGERS,
    Row,
    awkward,
    awkward_values,
    data,
    distinct,
    generated,
    integers,
    normal,
    uniform,
)

Edge = functools.partial(Row, slow=True)
Error = functools.partial(Row, error=True)

NONE = np.zeros(0, int)
# The CPU has a kernel for float16 too, but it only raises.
CPU_WHERES = tuple(dtype for dtype in ALL_TYPES if dtype != tf.float16)


def ascending(*shape, high):
    return generated(lambda rng, _: np.sort(rng.integers(0, high, shape)))


def extremes():
    """Awkward values but NaN, for which the CPU's order is undefined."""
    return generated(
        lambda rng, dtype: rng.permutation([x for x in awkward_values(dtype) if x == x])
    )


def smallest_of_columns(x, k, **_):
    indices = np.argsort(x, axis=0, kind="stable")[:k].astype(np.int32)
    return np.take_along_axis(x.numpy(), indices, 0), indices


SORTS = [
    Row("TopKV2", integers(3, 2, 40, high=9), 7, tol=0),
    # Around one tile, one merge and several, whole and cut short, and with narrow merges.
    *(
        Row("TopKV2", integers(rows, length, high=100), k, tol=0, diff=0, slow=length > 5000)
        for rows, length, k in [
            (2, 256, 256),
            (2, 257, 257),
            (3, 4097, 4097),
            (3, 4097, 3),
            (2, 5000, 300),
            (3, 30001, 30001),
            (9, 30000, 70),
        ]
    ),
    Row("TopKV2", extremes(), 6, tol=0, diff=0),
    Edge("TopKV2", normal(3, 4), 0, diff=0),
    Edge("TopKV2", normal(0, 4), 2, diff=0),
    Edge("TopKV2", normal(3, 1), 1, launches=False),
    Error("TopKV2", normal(3), 4),
    Error("TopKV2", normal(3), -1),
    Error("TopKV2", normal(), 0),
    Error("TopKV2", normal(40000), 1, index_type=tf.int16),
    Row("ApproxTopK", distinct(3, 40), k=5, diff=0),
    Edge(
        "ApproxTopK",
        distinct(30, 4),
        k=5,
        is_max_k=False,
        reduction_dimension=0,
        reference=smallest_of_columns,
        diff=0,
    ),
    Error("ApproxTopK", normal(3), k=4),
    Row("InTopK", integers(9, 5, high=4), integers(9, high=5), k=2),
    Row("InTopKV2", integers(30, 5, high=4), integers(30, low=-1, high=6), data(2)),
    Edge("InTopKV2", awkward(30, 4), integers(30, high=4), 2),
    Error("InTopKV2", normal(3, 4), [0, 1], 1),
    *(
        row
        for op in ("LowerBound", "UpperBound")
        for row in (
            Row(op, ascending(3, 20, high=9), integers(3, 11, high=11)),
            Edge(op, ascending(2, 20, high=9), awkward(2, 21)),
            Edge(op, normal(2, 0), normal(2, 3)),
            Error(op, normal(2, 3), normal(3, 3)),
            Error(op, normal(3), normal(3)),
        )
    ),
]

SCANS = [
    Row("Cumsum", normal(3, 9, 4), 1, diff=2),
    # Sums of small integers are exact in any order, so long lines can be compared too.
    *(
        Row(
            "Cumsum",
            integers(*shape, low=-3, high=4),
            axis,
            exclusive=exclusive,
            reverse=reverse,
            only=FULL_FLOATS + INTEGERS,
            diff=0,
            tol=0,
        )
        for shape, axis, exclusive, reverse in [
            ((2, 513), -1, True, False),
            ((2, 1000, 3), 1, False, True),
            ((40000,), 0, True, True),
        ]
    ),
    Edge("Cumsum", normal(3, 0), 1),
    Edge("Cumsum", data([1, np.inf, 2, -np.inf, 3]), 0, exclusive=True, only=FLOATS, diff=0),
    Error("Cumsum", normal(3), 1),
    Error("Cumsum", normal(), 0),
    Error("Cumsum", normal(3), [0]),
    Row("Cumprod", normal(3, 5), -1, exclusive=True),
    Edge("Cumprod", uniform(700, 2, low=0.99, high=1.01), 0, reverse=True, only=FULL_FLOATS),
    Row("CumulativeLogsumexp", normal(3, 9), 1, reverse=True),
    Edge("CumulativeLogsumexp", normal(700, scale=30), 0, exclusive=True, diff=0),
    Edge("CumulativeLogsumexp", data([-np.inf, -np.inf, 1e4, np.inf, 1]), 0, diff=0),
]

PARTITIONS = [
    Row("Where", integers(3, 4, 5, high=2), only=CPU_WHERES),
    Edge("Where", awkward(40, 30), only=CPU_WHERES),
    Edge("Where", data([[0, 0]]), only=CPU_WHERES),
    Edge("Where", normal(0, 3), only=CPU_WHERES),
    Edge("Where", awkward(7, 6), only=tf.float16, reference=lambda x: np.argwhere(x.numpy())),
    Error("Where", data(1)),
    Row("Unique", integers(40, high=12)),
    Edge("Unique", awkward(50)),
    Edge("Unique", normal(0)),
    Error("Unique", normal(2, 2)),
    Row("UniqueWithCounts", integers(40, high=12)),
    Edge("UniqueWithCounts", integers(6000, high=900)),
    Row("DynamicPartition", normal(4, 3, 2), integers(4, 3, high=3), num_partitions=4),
    Edge("DynamicPartition", normal(3), 1, num_partitions=2),
    Edge("DynamicPartition", normal(0, 2), NONE, num_partitions=2),
    Error("DynamicPartition", normal(2), [0, 2], num_partitions=2),
    Error("DynamicPartition", normal(3), [0, 1], num_partitions=2),
    Row("DynamicStitch", [3, [[4, 0], [1, 3]], [2]], [normal(2), normal(2, 2, 2), normal(1, 2)]),
    Edge("DynamicStitch", [generated(lambda rng, _: rng.permutation(9000))], [normal(9000, 2)]),
    Edge("DynamicStitch", [NONE, NONE], [normal(0, 2), normal(0, 2)]),
    Error("DynamicStitch", [[0], [1]], [normal(1, 2), normal(1, 3)]),
    Error("DynamicStitch", [[0, 1]], [normal(3)]),
    Error("DynamicStitch", [[1, -1]], [normal(2)]),
    Row("ParallelDynamicStitch", [[2, 0], [1]], [normal(2, 3), normal(1, 3)]),
]

ROWS = [*SORTS, *SCANS, *PARTITIONS]
