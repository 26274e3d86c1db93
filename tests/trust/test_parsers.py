"""Seeded fuzzing of the parsers that Python can reach.

The program cache's is in cc/runtime/disk_cache_test.cc, and the graph's in
cc/graph/clustering_test.cc.
"""

import json
import os
import random
import warnings

import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, REFERENCE, strictly_on

from tf_opencl import _native, tuning_tables
from tf_opencl.benchmarks import measure, opencl
from tf_opencl.benchmarks.cases import MatMul

REFUSAL = tf.errors.InvalidArgumentError


def damaged(text, pieces, rng):
    """`text`, with one to three short stretches replaced by one of `pieces` each."""
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 0, 1, 1, 4]) :]
    return text


def draw_einsum(rng):
    """An equation, which is damaged more often than not, and operands for the intact one."""
    sizes = {letter: rng.choice([0, 1, 2, 2, 2, 3, 3, 3]) for letter in "abcZ"}
    terms, shapes = [], []
    for _ in range(rng.randint(1, 2)):
        labels = rng.choices(list(sizes), k=rng.randint(0, 3))
        axes = [[sizes[label]] for label in labels]
        if rng.random() < 0.3:
            at = rng.randint(0, len(labels))
            labels.insert(at, "...")
            axes.insert(at, rng.choices([1, 2], k=rng.randint(0, 2)))
        terms.append(labels)
        shapes.append([size for group in axes for size in group])
    output = [x for x in sorted({x for term in terms for x in term}) if rng.random() < 0.7]
    rng.shuffle(output)
    equation = ",".join(map("".join, terms)) + "->" + "".join(output)
    if rng.random() < 0.85:
        equation = damaged(equation, [*"abcZ.,->1 é", "", "...", "->"], rng)
    values = np.random.default_rng(rng.getrandbits(32))
    return equation, [values.integers(-3, 4, shape).astype("float32") for shape in shapes]


def fools_the_cpu(equation):
    """The CPU takes any dot for an ellipsis, and drops a label that only the result has."""
    inputs, _, output = equation.encode().partition(b"->")
    has_stray_dot = any(b"." in x.replace(b"...", b"", 1) for x in [*inputs.split(b","), output])
    return has_stray_dot or bool(set(output) - set(b".") - set(inputs.replace(b",", b"")))


def einsum_on(device, equation, operands):
    try:
        with strictly_on(device):
            return tf.raw_ops.Einsum(inputs=operands, equation=equation).numpy()
    except tf.errors.OpError as error:
        return type(error)


@pytest.mark.parametrize("count", [150, pytest.param(3000, marks=pytest.mark.slow)])
def test_einsum_equations_give_the_cpus_result_or_error(count):
    rng = random.Random(count)
    refused = 0
    for _ in range(count):
        equation, operands = draw_einsum(rng)
        want = REFUSAL if fools_the_cpu(equation) else einsum_on(REFERENCE, equation, operands)
        got = einsum_on(DEVICE, equation, operands)
        case = f"{equation!r} of {[x.shape for x in operands]}"
        np.testing.assert_array_equal(got, want, err_msg=case, strict=True)
        refused += want is REFUSAL
    assert count / 2 < refused < count * 0.9


@pytest.fixture
def users_table(tmp_path, monkeypatch):
    monkeypatch.setattr(_native, "cache_dir", lambda: str(tmp_path))
    path = tuning_tables.users_path(_native.devices()[0])
    path.parent.mkdir()
    yield path
    monkeypatch.undo()
    tuning_tables.install()


def test_a_damaged_tuning_table_costs_at_most_a_warning(users_table):
    product = opencl.record(MatMul(48, 40, 64), measure.PRECISIONS["float32"])
    ((key, names),) = product.tilings(0, allow_tf32=False)
    a, b = np.ones((48, 64), "float32"), np.ones((64, 40), "float32")
    intact = json.dumps({"version": tuning_tables.VERSION, "tilings": {key: names[0]}}).encode()
    pieces = [bytes([byte]) for byte in b'{}[]":,\\/x-019 \0\xff']
    pieces += [b"", b"null", rb"\ud800", rb"\u0000", b"9" * 5000, b"[" * 100_000]
    rng = random.Random(0)
    ignored = 0
    for _ in range(1000):
        users_table.write_bytes(damaged(intact, pieces, rng))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            tuning_tables.install()
        ignored += len(caught)
        if not caught:
            product.compile(0, allow_tf32=False)
    assert 500 < ignored < 950
    with strictly_on(DEVICE):
        np.testing.assert_array_equal(tf.matmul(a, b), 64)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_tuning_table_as_windows_saves_it(users_table, encoding):
    text = json.dumps({"version": tuning_tables.VERSION, "tilings": {"a": "b"}}, indent=1)
    users_table.write_text(text, encoding, newline="\r\n")
    assert tuning_tables.read(users_table) == {"a": "b"}


def test_a_tuning_table_as_typed_by_hand(users_table):
    users_table.write_text('{"version": "1", "tilings": {" a  b": "c\\u00a0d "}}')
    assert tuning_tables.read(users_table) == {"a b": "c d"}


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_a_tuning_table_that_is_no_file_is_ignored(users_table, make):
    make(users_table)
    with pytest.warns(RuntimeWarning, match="tf-opencl tune"):
        tuning_tables.install()
