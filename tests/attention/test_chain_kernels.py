"""Each form of the attention kernels that this device can run, against NumPy."""

import os

import ml_dtypes  # noqa: F401  (Gives NumPy the name bfloat16.)
import numpy as np
import pytest

from tf_opencl import _native
from tf_opencl.benchmarks.attention import Attention, reference
from tf_opencl.benchmarks.opencl import Output, as_bytes

ON_GPU = _native.devices()[0].is_gpu
slow_on_cpu = () if ON_GPU else pytest.mark.slow

# A name that none of the device's tilings starts with gets the default one.
TILINGS = ["chain portable", *(["chain", "chain mma"] if ON_GPU else [])]
if "TF_OPENCL_TARGET" in os.environ:
    TILINGS = ["chain"]
# Of the error's norm: a few roundings of the type.
TOLERANCES = {"float32": 2e-6, "tf32": 2e-3, "float16": 2e-3, "bfloat16": 1.6e-2}


def record(inputs):
    """A fifth input is a mask to add."""
    dtype = inputs[0].dtype.name
    recording = _native.Recording()
    lazy = [recording.input(x.dtype.name, x.shape) for x in inputs]
    values = Attention(*inputs[0].shape, backward=len(inputs) > 3).record_all(
        lazy[:4], dtype, *lazy[4:]
    )
    return [x.cast(dtype) for x in values]


def run(inputs, tiling, allow_tf32):
    dtype, values = inputs[0].dtype.name, record(inputs)
    program = values[0].compile(0, allow_tf32, tiling, values[1:])
    arrays = [_native.DeviceArray(0, x.nbytes) for x in inputs]
    for array, x in zip(arrays, inputs, strict=True):
        array.upload(as_bytes(x))
    outputs = [Output.on(0, tuple(x.shape), dtype) for x in values]
    mark = _native.begin_trace(0)
    program.enqueue([*arrays, *(output.array for output in outputs)])
    kernels = [event.name for event in _native.end_trace(0, mark) if event.is_kernel]
    return [output.read() for output in outputs], kernels


@pytest.mark.parametrize("tiling", TILINGS)
@pytest.mark.parametrize(
    ("precision", "heads", "queries", "keys", "depth", "value_depth"),
    [
        ("float32", 2, 70, 45, 20, 10),
        ("float16", 3, 128, 256, 64, 64),
        *(
            pytest.param(*case, marks=slow_on_cpu)
            for case in [
                ("tf32", 3, 200, 333, 64, 64),
                ("tf32", 2, 192, 128, 128, 40),
                ("float16", 5, 333, 201, 80, 48),
                ("float16", 1, 256, 512, 128, 128),
                ("float16", 2, 130, 190, 256, 256),
                ("bfloat16", 7, 197, 197, 32, 32),
                ("bfloat16", 4, 2, 2050, 13, 64),
            ]
        ),
    ],
)
def test_both_passes(tiling, precision, heads, queries, keys, depth, value_depth):
    check_both_passes(tiling, precision, heads, queries, keys, depth, value_depth)


def check_both_passes(tiling, precision, heads, queries, keys, depth, value_depth):
    """Returns the names of the kernels that ran."""
    rng = np.random.default_rng(0)
    shapes = [(queries, depth), (keys, depth), (keys, value_depth), (queries, value_depth)]
    dtype = "float32" if precision == "tf32" else precision
    inputs = [rng.standard_normal((heads, *shape)).astype(dtype) for shape in shapes]
    results, kernels = run(inputs, tiling, allow_tf32=precision == "tf32")
    assert sum(name.startswith("chain") for name in kernels) >= 3
    assert not any(name.startswith("product") for name in kernels)
    for got, want in zip(results, reference(*inputs), strict=True):
        error = np.linalg.norm(got.astype(np.float64) - want) / np.linalg.norm(want)
        assert error <= TOLERANCES[precision]
    return kernels


QUERIES, KEYS = np.ogrid[:300, :333]
MASKS = {
    "causal": np.where(KEYS <= QUERIES, 0, -1e4),
    "window": np.where(abs(KEYS - QUERIES) < 40, 0, -np.inf),
    "padding": np.where(KEYS + 0 * QUERIES >= 200, 0, -1e9),
    "empty_rows": np.where((KEYS <= QUERIES) & (QUERIES % 100 != 7), 0, -1024),
}


def masked_inputs(mask, dtype):
    rng = np.random.default_rng(0)
    rows = [QUERIES.size, KEYS.size, KEYS.size, QUERIES.size]
    matrices = [rng.standard_normal((4, size, 16)).astype(dtype) for size in rows]
    return [*matrices, MASKS[mask].astype(np.float32)]


def check_masked(inputs, tiling, tolerance):
    results, _ = run(inputs, tiling, allow_tf32=False)
    for got, want in zip(results, reference(*inputs[:4], mask=inputs[4]), strict=True):
        np.testing.assert_array_equal(np.isnan(got), np.isnan(want))
        error, size = (np.linalg.norm(np.nan_to_num(x)) for x in (got - want, want))
        assert error <= tolerance * size


@pytest.mark.parametrize("tiling", TILINGS)
@pytest.mark.parametrize("dtype", ["float32", pytest.param("float16", marks=slow_on_cpu)])
def test_masked_blocks(tiling, dtype):
    for mask in MASKS:
        # float32 resolves a logit near -1024 only so finely.
        tolerance = max(TOLERANCES[dtype], 2e-5 if mask == "empty_rows" else 0)
        check_masked(masked_inputs(mask, dtype), tiling, tolerance)


@pytest.mark.parametrize("tiling", TILINGS)
def test_an_infinite_gradient_reaches_the_masked_keys(tiling):
    inputs = masked_inputs("causal", "float32")
    inputs[3][1, 0, 2] = np.inf
    results, _ = run(inputs, tiling, allow_tf32=False)
    with np.errstate(invalid="ignore"):
        expected = reference(*inputs[:4], mask=inputs[4])
    assert np.isnan(expected[3][1, 1:, 2]).all()
    for got, want in zip(results, expected, strict=True):
        np.testing.assert_array_equal(np.isfinite(got), np.isfinite(want))


def test_a_block_is_kept_if_its_scores_could_outweigh_the_mask():
    query, key, *_ = inputs = masked_inputs("causal", "float32")
    query[1, 5], key[1, 290] = 64, 64
    results, _ = run(inputs, "chain portable", allow_tf32=False)
    np.testing.assert_allclose(results[0][1, 5], inputs[2][1, 290], rtol=1e-6)


def test_a_masked_nan_among_the_values_spreads():
    inputs = masked_inputs("causal", "float32")
    inputs[2][2, 330, 3] = np.nan
    check_masked(inputs, "chain portable", TOLERANCES["float32"])
