"""Reductions, and the positions of extremes."""

import numpy as np

from ..rows import (
    FLOATS,
    FULL_FLOATS,
    INTEGERS,
    REALS,
    Row,
    awkward,
    data,
    integers,
    normal,
    uniform,
)

NAN, INF = np.nan, np.inf
EXTREME_CASES = data(
    [
        [NAN, 1, 2],
        [2, NAN, 1],
        [NAN, NAN, NAN],
        [NAN, -INF, -INF],
        [NAN, INF, INF],
        [-0.0, 0.0, -0.0],
        [0.0, -0.0, 0.0],
    ]
)


def reduction(op):
    return [
        Row(op, normal(3, 4, 2), [0, -1], keep_dims=True),
        Row(op, normal(0, 3), [0], diff=0),
        Row(op, normal(5, 3), 1, slow=True),
        Row(op, normal(2, 3), [], launches=False, slow=True),
        Row(op, normal(3, 0), [0], slow=True),
        Row(op, normal(2, 3), [2], error=True),
        Row(op, normal(2, 3), [1, -1], error=True),
    ]


def position(op):
    return [
        Row(op, integers(3, 9, 4, high=3), 1),
        Row(op, EXTREME_CASES, -1, only=FLOATS),
        Row(op, integers(2, 5003, low=-999, high=999), 1),
        Row(op, awkward(30, 4), 0, only=INTEGERS),
        Row(op, normal(3, 0), 1, error=True),
        Row(op, normal(3), 1, error=True),
    ]


REDUCTIONS = ("Sum", "Mean", "Prod", "Min", "Max", "All", "Any", "EuclideanNorm")

ROWS = [
    *(row for op in REDUCTIONS for row in reduction(op)),
    *(row for op in ("ArgMax", "ArgMin") for row in position(op)),
    Row("Sum", uniform(1_000_003), [0], only=FULL_FLOATS, diff=0),
    Row("Sum", uniform(4099, 5), [0], only=FULL_FLOATS),
    Row("Sum", uniform(67, 301), [1], only=FLOATS),
    Row("Sum", normal(2, 3, 2, 3, 2, 3), [0, 2, 5]),
    Row("Mean", awkward(4, 11), [1], only=INTEGERS),
    Row("Max", EXTREME_CASES, [1], only=FLOATS, diff=0),
    Row("Min", EXTREME_CASES, [1], only=FLOATS, diff=0),
    Row("Max", integers(5, 9, high=3), [1], only=REALS),
    Row("L2Loss", normal(3, 7)),
    Row("L2Loss", normal(0), slow=True),
]
