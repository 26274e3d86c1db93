"""Depthwise and finely grouped convolutions as stencils, and sums in epilogues, against NumPy.

The operands are small integers, so every type and every order of summation gives the exact result.
"""

import os
from dataclasses import dataclass

import ml_dtypes  # noqa: F401  (Gives NumPy the name bfloat16.)
import numpy as np
import processes
import pytest
import tensorflow as tf

import tf_opencl
from tf_opencl import _native
from tf_opencl.benchmarks.opencl import Output, as_bytes

ON_GPU = _native.devices()[0].is_gpu
HAS_GPU_FORMS = ON_GPU or "TF_OPENCL_DEVICE_CLASS" in os.environ
slow_on_cpu = () if ON_GPU else pytest.mark.slow
needs_gpu_forms = pytest.mark.skipif(not HAS_GPU_FORMS, reason="test_the_forms_for_gpus runs it")
DIRECTIONS = ["forward", "input", "filter"]


def run(function, inputs, tiling=""):
    """The results in float32, and the kernels that made them."""
    recording = _native.Recording()
    values = function(*(recording.input(x.dtype.name, x.shape) for x in inputs))
    values = [x.cast("float32") for x in values]
    program = values[0].compile(0, True, tiling, values[1:])
    arrays = [_native.DeviceArray(0, x.nbytes) for x in inputs]
    for array, x in zip(arrays, inputs, strict=True):
        array.upload(as_bytes(x))
    outputs = [Output.on(0, tuple(x.shape), "float32") for x in values]
    mark = _native.begin_trace(0)
    program.enqueue([*arrays, *(output.array for output in outputs)])
    kernels = [event.name for event in _native.end_trace(0, mark) if event.is_kernel]
    return [output.read() for output in outputs], kernels


def integers(shapes, dtype):
    rng = np.random.default_rng(0)
    return [rng.integers(-2, 3, shape).astype(dtype) for shape in shapes]


@dataclass
class Grouped:
    image: tuple
    taps: tuple
    strides: tuple = (1, 1)
    padding: tuple = ((0, 0), (0, 0))
    depth: int = 1
    group_features: int = 1

    def __post_init__(self):
        self.groups = self.image[-1] // self.depth
        self.filter = (*self.taps, self.depth, self.groups * self.group_features)
        axes = zip(self.image[1:-1], self.padding, self.taps, self.strides, strict=True)
        sizes = [(size + sum(pads) - taps) // step + 1 for size, pads, taps, step in axes]
        self.output = (self.image[0], *sizes, self.filter[-1])

    def shapes(self, direction):
        if direction == "filter":
            return self.image, self.output
        return self.image if direction == "forward" else self.output, self.filter

    def record(self, direction, a, b):
        before = [pads[0] for pads in self.padding]
        window = _native.Window(
            self.image[1:-1], self.taps, self.strides, before, self.output[1:-1]
        )
        if direction == "forward":
            return a.convolve(b, window)
        gradient = a.input_gradient if direction == "input" else a.filter_gradient
        return gradient(b, window, self.groups)

    def expected(self, direction, a, b):
        a, b = (x.astype(np.float64) for x in (a, b))
        x = np.pad(
            np.zeros(self.image) if direction == "input" else a, [(0, 0), *self.padding, (0, 0)]
        )
        axes = tuple(range(1, x.ndim - 1))
        windows = np.lib.stride_tricks.sliding_window_view(x, self.taps, axes, writeable=True)
        windows = windows[:, *(slice(None, None, step) for step in self.strides)]

        def split(x):
            return x.reshape(-1, self.groups, x.shape[-1] // self.groups)

        y, dw = np.zeros(self.output), np.zeros(self.filter)
        for tap in np.ndindex(self.taps):
            seen = windows[..., *tap]
            if direction == "forward":
                y += np.einsum("ngd,dgf->ngf", split(seen), split(b[tap])).reshape(y.shape)
            elif direction == "filter":
                split(dw[tap])[...] = np.einsum("ngd,ngf->dgf", split(seen), split(b))
            else:
                seen += np.einsum("ngf,dgf->ngd", split(a), split(b[tap])).reshape(seen.shape)
        inside = zip(self.padding, self.image[1:-1], strict=True)
        dx = x[:, *(slice(first, first + size) for (first, _), size in inside)]
        return {"forward": y, "input": dx, "filter": dw}[direction]


def same(size, axes=2):
    return ((size, size),) * axes


SHAPES = {
    "ragged": (Grouped((3, 13, 11, 6), (3, 3), padding=same(1)), "float32"),
    "strided": (Grouped((2, 14, 16, 8), (3, 3), (2, 2), ((0, 1), (1, 1))), "float16"),
    "frames": (Grouped((2, 6, 5, 7, 6), (3, 2, 3), (2, 1, 2), same(1, 3)), "float32"),
}
RARER_SHAPES = {
    "seven": (Grouped((3, 14, 14, 96), (7, 7), padding=same(3)), "bfloat16"),
    "five_strided": (Grouped((2, 15, 21, 36), (5, 5), (2, 2), ((2, 2), (1, 2))), "float32"),
    "odd_channels": (Grouped((2, 9, 40, 131), (2, 3), (1, 3), ((1, 0), (0, 0))), "float32"),
    "gaps": (Grouped((2, 17, 18, 4), (2, 1), (3, 2)), "float32"),
    "wide_padding": (Grouped((1, 5, 3, 4), (3, 3), padding=same(4)), "float32"),
    "one_pixel": (Grouped((5, 3, 3, 16), (3, 3)), "float32"),
    "sequence": (Grouped((3, 1, 700, 12), (1, 31), padding=((0, 0), (30, 0))), "float16"),
    "multiplier": (Grouped((2, 8, 8, 6), (3, 3), padding=same(1), group_features=2), "float32"),
    "groups_of_4": (Grouped((2, 8, 7, 24), (3, 3), (1, 1), same(1), 4, 4), "float16"),
    "groups_of_8": (Grouped((2, 8, 8, 16), (3, 3), (2, 2), same(1), 8, 8), "float32"),
    "uneven_groups": (Grouped((2, 6, 7, 6), (2, 2), (1, 1), same(1), 3, 5), "float32"),
    "large_filter": (Grouped((1, 16, 16, 4), (13, 13), padding=same(6)), "float32"),
    "long_filter": (Grouped((2, 1, 90, 4), (1, 77), (1, 2), ((0, 0), (38, 38))), "float32"),
    "lone_channel": (Grouped((2, 11, 12, 1), (5, 5), (2, 1), same(2), 1, 12), "float16"),
    "video": (Grouped((2, 4, 6, 6, 8), (3, 3, 3), (1, 1, 1), same(1, 3)), "float16"),
    "skipped_frames": (Grouped((1, 9, 4, 4, 4), (2, 2, 2), (3, 1, 1), same(0, 3), 2, 2), "float32"),
    "time_alone": (
        Grouped((2, 7, 3, 5, 6), (5, 1, 1), (2, 1, 1), ((2, 1), (0, 0), (0, 0))),
        "float32",
    ),
}


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    ("case", "dtype"),
    [
        *(pytest.param(*case, id=name) for name, case in SHAPES.items()),
        *(pytest.param(*case, id=name, marks=slow_on_cpu) for name, case in RARER_SHAPES.items()),
    ],
)
@needs_gpu_forms
def test_shapes(case, dtype, direction):
    inputs = integers(case.shapes(direction), dtype)
    (result,), kernels = run(lambda *x: [case.record(direction, *x)], inputs, "stencil")
    # The input's gradient sums over the features, and a group's must be few.
    assert ("stencil" in kernels) != (direction == "input" and case.group_features > 8)
    expected = case.expected(direction, *inputs)
    np.testing.assert_array_equal(
        result, expected.astype(dtype) if direction == "input" else expected
    )


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize(
    "tiling",
    [
        pytest.param(name, marks=slow_on_cpu)
        for name in ["stencil 4x2 /5", "stencil 1x8 /2", "stencil 2x6 /64"]
    ],
)
@needs_gpu_forms
def test_tilings(tiling, direction):
    case = Grouped((2, 19, 13, 8), (5, 3), (2, 2), ((1, 2), (1, 1)))
    inputs = integers(case.shapes(direction), "float32")
    (result,), _ = run(lambda *x: [case.record(direction, *x)], inputs, tiling)
    np.testing.assert_array_equal(result, case.expected(direction, *inputs))


@pytest.mark.parametrize("direction", DIRECTIONS)
@needs_gpu_forms
def test_an_infinity_reaches_only_what_it_touches(direction):
    case, dtype = SHAPES["ragged"]
    a, b = inputs = [x + 3 for x in integers(case.shapes(direction), dtype)]
    a[0, 0, 0, 0] = a[2, -1, -1, 5] = np.inf
    (result,), _ = run(lambda *x: [case.record(direction, *x)], inputs, "stencil")
    np.testing.assert_array_equal(result, case.expected(direction, a, b))


def moments(y, axes, count):
    mean = y.sum(axes, True).scale(1 / count)
    return [y, mean, ((y - mean) * (y - mean)).sum(axes, True).scale(1 / count)]


def check_moments(results, y, axes):
    np.testing.assert_array_equal(results[0], y)
    np.testing.assert_allclose(results[1], y.mean(axes, keepdims=True), rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(results[2], y.var(axes, keepdims=True), rtol=2e-5)


@needs_gpu_forms
def test_a_stencil_takes_in_its_neighbours():
    case = Grouped((16, 32, 31, 12), (3, 3), padding=same(1))
    x, w, shift = inputs = integers([case.image, case.filter, (12,)], "float32")

    def layer(x, w, shift):
        return moments(case.record("forward", x + shift, w) - shift, [0, 1, 2], 16 * 32 * 31)

    results, kernels = run(layer, inputs, "stencil 2x4 /8")
    assert kernels == ["stencil", "reduce"]
    check_moments(results, case.expected("forward", x + shift, w) - shift, (0, 1, 2))


@needs_gpu_forms
@pytest.mark.slow
def test_padding_by_a_layer_of_its_own():
    @tf.function
    def step(x, weights):
        with tf.GradientTape() as tape:
            tape.watch([x, weights])
            padded = tf.pad(tf.nn.relu6(x), [[0, 0], [1, 2], [0, 1], [0, 0]])
            y = tf.nn.depthwise_conv2d(padded, weights, [1, 2, 2, 1], "VALID")
        return [y, *tape.gradient(y, [x, weights], y)]

    inputs = integers([(8, 61, 64, 64), (3, 3, 64, 1)], "float32")
    with tf.device("OPENCL:0"), tf_opencl.profile() as profile:
        results = step(*inputs)
    assert sum(row.count for row in profile.rows() if row.kernel == "stencil") == 3
    with tf.device("CPU:0"):
        for got, want in zip(results, step(*inputs), strict=True):
            np.testing.assert_array_equal(got, want)


def product_tilings(shapes, dtype, each):
    recording = _native.Recording()
    a, b = (recording.input(dtype, shape) for shape in shapes)
    names = [x for x in (a @ b).tilings(0, True)[0][1] if x.endswith("/1")]
    return names if each else names[:1]


@pytest.mark.parametrize(
    ("dtype", "columns", "each"),
    [
        ("float32", 72, False),
        pytest.param("float32", 68, True, marks=slow_on_cpu),
        pytest.param("float16", 264, True, marks=slow_on_cpu),
    ],
)
@needs_gpu_forms
def test_moments_of_a_product_far_from_zero(dtype, columns, each):
    rows = 384 * 40
    a, b = integers([(rows, 16), (16, columns)], dtype)
    bias = np.linspace(-1e4, 1e4, columns).round().astype(np.float32)
    y = a.astype(np.float64) @ b.astype(np.float64) + bias
    for tiling in product_tilings([a.shape, b.shape], dtype, each):
        results, kernels = run(lambda a, b, c: moments(a @ b + c, [0], rows), [a, b, bias], tiling)
        assert kernels[0].startswith("product") and set(kernels[1:]) == {"reduce"}
        check_moments(results, y, (0,))


@needs_gpu_forms
def test_column_sums_need_no_copy_of_the_product():
    """The sums of a normalisation's gradient, for each of several samples."""
    a, b, x = inputs = integers([(3, 4096, 24), (24, 100), (3, 4096, 100)], "float32")
    recording = _native.Recording()

    def sums(a, b, x):
        return [(a @ b).sum([1]), ((a @ b) * x).sum([1])]

    results, _ = run(sums, inputs)
    np.testing.assert_array_equal(results, [(a @ b).sum(1), ((a @ b) * x).sum(1)])
    first, second = sums(*(recording.input("float32", x.shape) for x in inputs))
    product, _ = first.sources("generic", False, [second])[0]
    assert "#define COLUMN_SUMS 2" in product.text


@pytest.mark.skipif(HAS_GPU_FORMS, reason="the tests above ran in those forms")
def test_the_forms_for_gpus(request):
    processes.rerun_with_gpu_kernels(request)
