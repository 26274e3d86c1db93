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


def run(inputs, tiling, allow_tf32):
    dtype = inputs[0].dtype.name
    recording = _native.Recording()
    values = Attention(*inputs[0].shape, backward=len(inputs) == 4).record_all(
        [recording.input(dtype, x.shape) for x in inputs], dtype
    )
    values = [x.cast(dtype) for x in values]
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
