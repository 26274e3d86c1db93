"""Ops on TensorFlow 1's reference variables. Most reuse the rows of their forms on resources."""

import copy

import tensorflow as tf

from ..rows import Row, data, normal, variable
from . import array, indexing, training, variables


def on_references(row):
    twin = copy.copy(row)
    twin.op = row.op.removeprefix("Resource").removesuffix("VariableOp")
    twin.diff = 0
    return twin


TWINS = [
    on_references(row)
    for table in (array, indexing, training, variables)
    for row in table.ROWS
    if row.op.startswith(("Resource", "Assign")) and "Gather" not in row.op
]

ROWS = [
    *(row for row in TWINS if hasattr(tf.raw_ops, row.op)),
    Row("Assign", variable(normal(3, 7)), normal(3, 7), launches=False),
    Row("Assign", variable(normal(3, 7)), normal(2), validate_shape=False, launches=False),
    Row("Assign", variable(normal(3, 7)), normal(7), error=True),
    Row("CountUpTo", variable(data(2)), limit=3),
    Row("CountUpTo", variable(data(3)), limit=3, error=True),
    Row("CountUpTo", variable(data([0, 1])), limit=3, error=True),
]
