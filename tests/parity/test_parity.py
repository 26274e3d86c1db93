"""Every row of every table against the CPU.

Each new program takes the OpenCL compiler a while, so the default run is a sample: every row
eagerly in its usual dtype with gradients, each op's first row in a graph too, and some ops in one
more dtype. With --slow, every row runs in every dtype and in both modes.
"""

import collections
import zlib

import pytest
import tensorflow as tf

from . import compare, registry, tables
from .device import DEVICE_TYPE

TABLES = tables.load()
ROWS = [row for rows in TABLES.values() for row in rows]
ONE_MORE_DTYPE_FOR_ONE_OP_IN = 3
GRADIENT_TYPES = (tf.float64, tf.complex64)


def _cases(row, is_first):
    """Yields (choice, gradients, graph, is_slow)."""
    choices = registry.covering_choices(row)
    if not choices:
        return
    usual, *others = choices
    yield usual, True, is_first and not row.error, row.slow
    if row.error:
        return
    if not is_first:
        yield usual, True, True, True
    draw, skipped = divmod(zlib.crc32(row.op.encode()), ONE_MORE_DTYPE_FOR_ONE_OP_IN)
    if is_first and others and not skipped:
        yield others[draw % len(others)], False, False, row.slow
    # TensorFlow's gradient functions don't cope with every index type, even on the CPU.
    main = registry.main_attr(row.op)
    for choice in others:
        yield choice, choice[main] in set(GRADIENT_TYPES) - {usual[main]}, True, True


def _parameters():
    counts = collections.Counter()
    for family, rows in TABLES.items():
        for row in rows:
            for choice, gradients, graph, is_slow in _cases(row, counts[row.op] == 0):
                words = [family, f"{row.op}.{counts[row.op]}", *(t.name for t in choice.values())]
                words.append("error" if row.error else "graph" if graph else "eager")
                marks = [pytest.mark.slow] if is_slow else []
                yield pytest.param(row, choice, gradients, graph, id="-".join(words), marks=marks)
            counts[row.op] += 1


@pytest.mark.parametrize(("row", "choice", "gradients", "graph"), list(_parameters()))
def test_row(row, choice, gradients, graph):
    if row.error:
        compare.check_error(row, choice)
    else:
        compare.check_values(row, choice, gradients, graph)


@pytest.mark.skipif(DEVICE_TYPE == "CPU", reason="the tables don't cover the CPU's ops")
def test_every_registered_op_and_dtype_has_a_row():
    covered = collections.defaultdict(set)
    for row in ROWS:
        if not row.error:
            for choice in registry.admitted_choices(row):
                covered[row.op].update(choice.items())
    missing = {}
    for op in registry.registered_ops():
        lacking = {item for choice in registry.choices(op) for item in choice.items()} - covered[op]
        has_row = any(row.op == op and not row.error for row in ROWS)
        if registry.choices(op) and (lacking or not has_row):
            missing[op] = sorted(f"{name}={dtype.name}" for name, dtype in lacking)
    assert not missing


def test_every_row_has_a_kernel():
    assert not {row.op for row in ROWS} - set(registry.registered_ops())
