"""Every form and tiling of the product that this device can run, against NumPy.

The operands are small integers, so every type and every order of summation gives the exact result.
"""

import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes  # noqa: F401  (Gives NumPy the name bfloat16.)
import numpy as np
import processes
import pytest

from tf_opencl import _native
from tf_opencl.benchmarks.cases import Convolution, MatMul
from tf_opencl.benchmarks.opencl import Output, as_bytes

ON_GPU = _native.devices()[0].is_gpu
# A GPU compiles quickly, and nothing else can test its matrix units.
slow_on_cpu = pytest.mark.slow if not ON_GPU else lambda test: test
only_gpu_forms = pytest.mark.skipif(
    not ON_GPU and "TF_OPENCL_DEVICE_CLASS" not in os.environ, reason="only GPUs take this way"
)
only_gpus = pytest.mark.skipif(not ON_GPU, reason="only a GPU has a copy engine")


def random_inputs(shapes, dtype):
    rng = np.random.default_rng(0)
    return [rng.integers(-3, 4, shape).astype(dtype) for shape in shapes]


def record(function, inputs):
    recording = _native.Recording()
    return function(*(recording.input(x.dtype.name, x.shape) for x in inputs))


def run(program, inputs, shape, dtype):
    arrays = [_native.DeviceArray(0, x.nbytes) for x in inputs]
    for array, x in zip(arrays, inputs, strict=True):
        array.upload(as_bytes(x))
    output = Output.on(0, shape, dtype)
    program.enqueue([*arrays, output.array])
    return output.read()


def tilings(function, inputs):
    return record(function, inputs).tilings(0, allow_tf32=True)[0][1]


def best_of_each_form(names):
    return list({name.split()[0]: name for name in reversed(names)}.values())


def each_tile(names):
    """With the most shares of k."""
    by_shares = sorted(names, key=lambda name: int(name.partition("/")[2]))
    return list({name.partition("/")[0]: name for name in by_shares}.values())


def check(function, inputs, expected, choose=best_of_each_form):
    def compile_with(name):
        return record(function, inputs).compile(0, allow_tf32=True, tiling=name)

    names = choose(tilings(function, inputs))
    assert names
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        programs = list(pool.map(compile_with, names))
    for name, program in zip(names, programs, strict=True):
        result = run(program, inputs, expected.shape, expected.dtype.name)
        np.testing.assert_array_equal(result, expected, err_msg=name)


def product_of(case, inputs, dtype):
    wide = (x.astype(dtype) for x in inputs)
    a, b = (x.swapaxes(1, 2) if way == "T" else x for x, way in zip(wide, case.layout, strict=True))
    return a @ b


def check_matmul(case, dtype, choose=best_of_each_form):
    if dtype == "float64" and not _native.devices()[0].has_fp64:
        pytest.skip("the device has no float64")
    inputs = random_inputs(case.input_shapes(), dtype)
    exact = product_of(case, inputs, np.float64).astype(np.int64)
    expected = exact.astype(np.float32 if "float16" in dtype else dtype)
    check(lambda *operands: case.record(operands, dtype), inputs, expected, choose)


@pytest.mark.parametrize("layout", ["NN", "NT", "TN", "TT"])
@pytest.mark.parametrize("sizes", [(136, 264, 200), (131, 259, 197)], ids=["vectors", "elements"])
def test_layouts(layout, sizes):
    check_matmul(MatMul(*sizes, layout, batch=2), "float32")


@slow_on_cpu
@pytest.mark.parametrize("layout", ["NN", "NT", "TN", "TT"])
@pytest.mark.parametrize("dtype", ["float32", "float16", "float64"])
def test_every_tile(layout, dtype):
    check_matmul(MatMul(264, 296, 1000, layout), dtype, each_tile)


@slow_on_cpu
@pytest.mark.parametrize("layout", ["NN", "NT", "TN", "TT"])
@pytest.mark.parametrize("sizes", [(131, 259, 197), (130, 260, 198), (132, 258, 196)])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float64"])
def test_short_vectors(layout, sizes, dtype):
    check_matmul(MatMul(*sizes, layout), dtype)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64", "int8", "int64"])
def test_types(dtype):
    check_matmul(MatMul(144, 272, 208), dtype)


@pytest.mark.parametrize(
    ("layout", "batch", "dtype"),
    [
        ("NN", 1, "float16"),
        *(
            pytest.param(*case, marks=[] if ON_GPU else pytest.mark.slow)
            for case in [("TN", 2, "float16"), ("NT", 1, "float32"), ("TT", 2, "bfloat16")]
        ),
    ],
)
def test_large_operands_with_odd_rows(layout, batch, dtype):
    case = MatMul(1027, 1029, 1025, layout, batch)
    inputs = random_inputs(case.input_shapes(), dtype)
    program = record(lambda *x: case.record(x, dtype).cast(dtype), inputs).compile(0, True)
    result = run(program, inputs, (batch, case.m, case.n), dtype)
    np.testing.assert_array_equal(result, product_of(case, inputs, np.float32).astype(dtype))


def persistent(names):
    """Each tile of the form `tma`, with k whole, and with the most shares."""
    names = [name for name in names if name.startswith("tma ")]
    if not names:
        pytest.skip("the device has no persistent form")
    return list({*each_tile(names), *(name for name in names if name.endswith("/1"))})


@only_gpus
@pytest.mark.parametrize("layout", ["NN", "NT", "TT"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_work_groups_that_go_from_tile_to_tile(layout, dtype):
    check_matmul(MatMul(2056, 17 * 128 - 8, 328, layout, batch=3), dtype, persistent)
    check_matmul(MatMul(4104, 4104, 8, layout), dtype, persistent)


@only_gpus
@pytest.mark.parametrize(("layout", "n"), [("NN", 264), ("NT", 260), ("NT", 259), ("TT", 264)])
@pytest.mark.parametrize(("dtype", "terms"), [("float32", 1), ("float32", 30), ("float16", 1)])
def test_epilogues_of_persistent_work_groups(layout, n, dtype, terms):
    case = MatMul(328, n, 200, layout)

    def finish(product, bias, residual):
        for _ in range(terms):
            product = product - residual
        return product + bias

    def layer(a, b, *others):
        return finish(case.record([a, b], dtype), *others).cast("float16")

    factors = random_inputs(case.input_shapes(), dtype)
    others = random_inputs([(n,), (1, 328, n)], "float32")
    expected = finish(product_of(case, factors, np.float32), *others).astype(np.float16)
    check(layer, factors + others, expected, lambda names: persistent(each_tile(names)))


def test_shares_of_k():
    def most_shares(names):
        chosen = best_of_each_form([name for name in names if not name.endswith("/1")])
        assert chosen
        return chosen

    check_matmul(MatMul(24, 24, 70_001, "TN"), "float32", most_shares)


def test_more_columns_than_a_band_of_tiles():
    check_matmul(
        MatMul(20, 17 * 256 - 8, 56, batch=2), "float32", lambda names: each_tile(names)[:2]
    )


@pytest.mark.parametrize(("m", "n", "batch"), [(1, 300, 1), (300, 1, 2), (3, 5, 70)])
@pytest.mark.parametrize("layout", ["NN", "TT"])
def test_thin_products(m, n, batch, layout):
    case = MatMul(m, n, 200, layout, batch)
    inputs = random_inputs(case.input_shapes(), "float32")
    program = record(lambda *x: case.record(x, "float32"), inputs).compile(0, allow_tf32=True)
    a, b = (x.swapaxes(1, 2) if layout == "TT" else x for x in inputs)
    np.testing.assert_array_equal(run(program, inputs, (batch, m, n), "float32"), a @ b)


@pytest.mark.parametrize(("n", "terms"), [(264, 1), (259, 30)], ids=["short", "long"])
def test_epilogue_with_a_bias_and_a_residual(n, terms):
    def layer(a, b, bias, residual):
        result = a @ b + bias
        for _ in range(terms):
            result = result - residual
        return result

    inputs = random_inputs([(131, 200), (200, n), (n,), (131, n)], "float32")
    check(layer, inputs, layer(*inputs))
    check(lambda *x: layer(*x).cast("float16"), inputs, layer(*inputs).astype(np.float16))


def convolve(case, a, b):
    """Each pass, as sums over the taps."""
    batch, height, width, channels = case.image
    margin, stride = case.padding, case.stride
    x = np.zeros((batch, height + 2 * margin, width + 2 * margin, channels), np.float32)
    inside = x[:, margin : margin + height, margin : margin + width]
    if case.direction != "input":
        inside[...] = a
    windows = np.lib.stride_tricks.sliding_window_view(x, case.taps, (1, 2), writeable=True)
    windows = windows[:, ::stride, ::stride]
    if case.direction == "forward":
        return np.tensordot(windows, b.astype(np.float32), [(4, 5, 3), (0, 1, 2)])
    if case.direction == "filter":
        return np.tensordot(windows, b.astype(np.float32), [(0, 1, 2)] * 2).transpose(1, 2, 0, 3)
    for i, j in np.ndindex(case.taps):
        windows[..., i, j] += a.astype(np.float32) @ b[i, j].astype(np.float32).T
    return inside


@pytest.mark.parametrize("direction", ["forward", "input", "filter"])
@pytest.mark.parametrize(
    ("case", "dtype"),
    [
        (Convolution((3, 19, 17, 40), 72, (3, 3), padding=1), "float32"),
        (Convolution((5, 45, 38, 3), 50, (5, 4), stride=2, padding=2), "float32"),
        pytest.param(
            Convolution((6, 19, 17, 72), 40, (3, 3), stride=2, padding=1),
            "float16",
            marks=[] if ON_GPU else pytest.mark.slow,
        ),
    ],
    ids=["vectors", "elements", "halves"],
)
def test_convolutions(case, dtype, direction):
    case = dataclasses.replace(case, direction=direction)
    inputs = random_inputs(case.input_shapes(), dtype)
    expected = convolve(case, *inputs)
    check(lambda *x: case.record(x, dtype).cast("float32"), inputs, expected)
    # The benchmarks trust this way to find one element.
    for index in ((0, 0, 0, 0), (1, 2, 1, 3), tuple(size - 1 for size in expected.shape)):
        index = tuple(min(i, size - 1) for i, size in zip(index, expected.shape, strict=True))
        assert case.element(inputs, index) == expected[index]


@only_gpu_forms
@pytest.mark.parametrize("direction", ["forward", "filter"])
@pytest.mark.parametrize(
    "case",
    [
        Convolution((3, 30, 27, 40), 3, (5, 4), padding=2),
        pytest.param(
            Convolution((9, 41, 40, 64), 2, (3, 7), 2, 1), marks=[] if ON_GPU else pytest.mark.slow
        ),
    ],
    ids=["plain", "strided"],
)
def test_convolutions_with_few_features(case, direction):
    case = dataclasses.replace(case, direction=direction)
    inputs = random_inputs(case.input_shapes(), "float32")
    check(lambda *x: case.record(x, "float32"), inputs, convolve(case, *inputs))


@only_gpu_forms
@pytest.mark.parametrize("dtype", ["float32", pytest.param("float16", marks=pytest.mark.slow)])
def test_infinities_at_the_border_of_a_convolution_with_few_features(dtype):
    case = Convolution((3, 30, 27, 40), 3, (5, 4), padding=2, direction="filter")
    image, gradient = inputs = [x + 4 for x in random_inputs(case.input_shapes(), dtype)]
    image[0, 0, 0, 7] = image[2, -1, 5, 9] = gradient[1, 3, -1, 2] = np.inf
    with np.errstate(invalid="ignore"):
        expected = convolve(case, *inputs)
    assert np.isfinite(expected[-1, -1, 7, 0]) and np.isinf(expected[0, 0, 7, 0])
    check(lambda *x: case.record(x, dtype), inputs, expected)


@only_gpu_forms
@pytest.mark.parametrize("tiling", ["", pytest.param("tma 128x64x64 32x64 s8 /1", marks=only_gpus)])
def test_like_products_share_a_launch(tiling):
    def total(*x):
        terms = [(x[i // 2].transpose() @ x[2 + i]).cast("float16") for i in range(4)]
        return terms[0] + terms[1].scale(2) - terms[2] + terms[3].scale(3)

    inputs = random_inputs([(1500, 136)] * 2 + [(1500, 72)] * 4, "float16")
    wide = [x.astype(np.float32) for x in inputs]
    expected = sum(c * wide[i // 2].T @ wide[2 + i] for i, c in enumerate([1, 2, -1, 3]))
    program = record(total, inputs).compile(0, allow_tf32=True, tiling=tiling)
    mark = _native.begin_trace(0)
    result = run(program, inputs, expected.shape, "float32")
    kernels = [event.name for event in _native.end_trace(0, mark) if event.is_kernel]
    np.testing.assert_array_equal(result, expected)
    assert kernels[0].startswith("product") and len(kernels) <= 3, kernels


def check_last_piece_of_a_stack_at_the_start_of_memory():
    inputs = random_inputs([(20_000, 136)] + [(20_000, 72)] * 4, "float16")[::-1]

    def total(*x):
        terms = [x[4].transpose() @ right for right in x[3::-1]]
        return terms[0] + terms[1].scale(2) - terms[2] + terms[3].scale(3)

    wide = [x.astype(np.float32) for x in inputs]
    expected = wide[4].T @ (wide[3] + 2 * wide[2] - wide[1] + 3 * wide[0])
    program = record(total, inputs).compile(0, True, tiling="tma 128x64x64 32x64 s8 /1")
    np.testing.assert_array_equal(run(program, inputs, expected.shape, "float32"), expected)


@only_gpus
def test_the_copy_engine_is_given_no_address_outside_memory():
    processes.run(check_last_piece_of_a_stack_at_the_start_of_memory)


@slow_on_cpu
@pytest.mark.parametrize("sizes", [(1028, 516), (516, 1028)])
def test_large_operands_along_their_rows(sizes):
    check_matmul(MatMul(*sizes, 2052, "TN"), "float32", lambda names: [""])


def test_float32_is_exact_unless_tf32_is_allowed():
    # Eleven bits would lose the second term.
    a, b = inputs = [np.full((256, 256), value, np.float32) for value in (1 + 2**-13, 1)]
    program = record(lambda x, y: x @ y, inputs).compile(0, allow_tf32=False)
    np.testing.assert_array_equal(run(program, inputs, (256, 256), "float32"), a @ b)


def test_a_nan_stays_in_its_row_and_column():
    a, b = inputs = random_inputs([(131, 200), (200, 264)], "float32")
    a[130, 199] = b[0, 263] = np.nan
    with np.errstate(invalid="ignore"):
        check(lambda x, y: x @ y, inputs, np.einsum("mk,kn->mn", a, b))


@pytest.mark.skipif(
    ON_GPU or "TF_OPENCL_DEVICE_CLASS" in os.environ, reason="the tests above ran in that form"
)
def test_the_form_for_gpus(request):
    processes.rerun_with_gpu_kernels(request)
