"""A small run of each kind of kernel, on devices that are less forgiving than PoCL."""

import shutil
from pathlib import Path

import numpy as np
import processes
import pytest
import tensorflow as tf

import tf_opencl
from tf_opencl import _native

from . import models

_rng = np.random.default_rng(0)


def normal(*shape):
    return _rng.standard_normal(shape, "float32")


def with_gradients(function):
    def both(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            output = function(*inputs)
        return output, tape.gradient(output, inputs, output)

    return both


def normalized(x, axes):
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-3)


IDS = _rng.integers(0, 5, 70)
SAMPLES = {
    "map": (lambda a, b: tf.tanh(tf.transpose(a)) * b[::-1], normal(9, 37), normal(9)),
    "many operands": (lambda *xs: tf.add_n([x * x for x in xs]), *normal(70, 3)),
    "sums": (lambda x: [tf.reduce_sum(x, axes) for axes in (0, 1, None)], normal(70, 131)),
    "arg max": (lambda x: tf.argmax(x, 1), normal(3, 300)),
    "softmax": (with_gradients(tf.nn.softmax), normal(5, 150)),
    "normalisation": (lambda x: normalized(x, [0, 1]), normal(9, 11, 5)),
    "product": (with_gradients(tf.matmul), normal(33, 19) / 4, normal(19, 37) / 4),
    "long product": (tf.matmul, normal(3, 1100) / 8, normal(1100, 5)),
    "convolution": (
        with_gradients(lambda x, w: tf.nn.conv2d(x, w, 2, "SAME")),
        *(normal(2, 7, 7, 3), normal(3, 3, 3, 5) / 4),
    ),
    "depthwise": (
        with_gradients(lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME")),
        *(normal(2, 5, 5, 4), normal(3, 3, 4, 1) / 4),
    ),
    "pooling": (with_gradients(lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME")), normal(2, 5, 5, 3)),
    "scan": (lambda x: tf.cumsum(x, 1), normal(2, 700)),
    "sort": (lambda x: tuple(tf.math.top_k(x, 300)), normal(2, 300)),
    "gather and scatter": (
        lambda x: tf.gather(tf.math.unsorted_segment_sum(x, IDS, 5), IDS),
        normal(70, 3),
    ),
    "random": (lambda x: x + tf.random.stateless_normal([67], [1, 2]), normal(67)),
    "halves": (lambda x: tf.cast(tf.cast(x, tf.float16) * 2, tf.float32), normal(35)),
    "signed bytes": (lambda x: tf.raw_ops.MatrixDiag(diagonal=x), np.int8([[-3, 5, 100, 7]] * 2)),
    "linear algebra": (lambda x: tf.linalg.inv(x + 6 * tf.eye(7)), normal(7, 7)),
    "fft": (tf.signal.rfft, normal(2, 24)),
}
SQUARE = normal(35, 35) / 6 + 2 * np.eye(35, dtype="float32")  # More than one panel.
# What SAMPLES leaves out, most of which works in groups with barriers.
ROUTINES = {
    "cholesky": (lambda x: tf.linalg.cholesky(x @ tf.transpose(x)), SQUARE),
    "lu": (lambda x: tf.linalg.solve(x, x[:, :2]), SQUARE),
    "qr": (lambda x: tuple(tf.linalg.qr(x)), SQUARE),
    "eigen": (lambda x: tf.linalg.eigh(x)[0], normal(2, 6, 6)),
    "split fft": (lambda x: tf.signal.irfft(tf.signal.rfft2d(x)) / 4, normal(17, 48)),
    "svd": (lambda x: [tf.abs(y) for y in tf.linalg.svd(x)], normal(2, 6, 4)),
    "tridiagonal": (
        tf.linalg.tridiagonal_solve,
        *(normal(3, 9) + np.float32([[0], [6], [0]]), normal(9, 2)),
    ),
    "ctc": (
        lambda x: tuple(
            tf.raw_ops.CTCLoss(
                inputs=x,
                labels_indices=[[0, 0], [0, 1], [1, 0]],
                labels_values=[1, 2, 0],
                sequence_length=[6, 4],
            )
        ),
        normal(6, 2, 4),
    ),
    "suppression": (lambda b, s: tf.image.non_max_suppression(b, s, 9), normal(70, 4), normal(70)),
    "long scans": (
        lambda x, y: [tf.cumsum(x), tf.math.cumprod(tf.sign(x)), tf.cumsum(y, 1)],
        *(normal(28_000).round(), normal(260, 19)),
    ),
    "merges": (lambda x: tf.sort(x), normal(2100)),
    "radix sort": (lambda x: tuple(tf.math.top_k(x, 17_000)), np.int8(normal(17_000) * 20)),
    "tallies": (
        lambda x: [*tf.unique_with_counts(x), tf.where(x > 0)],
        np.int64(normal(4200) * 900),
    ),
    "search": (lambda x, y: tf.searchsorted(tf.sort(x), y), normal(40), normal(9)),
    "long scatter": (
        lambda x: tf.scatter_nd(np.arange(5000)[:, None] % 700, x, [700]),
        normal(5000),
    ),
    "special": (lambda x: tf.math.igamma(x * x, 2.0) + tf.math.bessel_i0e(x), normal(9)),
    "samplers": (
        lambda x: [
            tf.random.stateless_gamma([9], [1, 2], x * x),
            tf.random.stateless_binomial([9], [1, 2], 40.0, tf.sigmoid(x)),
            tf.random.stateless_poisson([9], [1, 2], 20 * x * x),
            tf.random.experimental.stateless_shuffle(x, [1, 2]),
        ],
        normal(9),
    ),
}
# The skeletons that only large tensors would get without these settings.
FORCED = {"TF_OPENCL_FUSED_ATTENTION": "1", "TF_OPENCL_WINOGRAD": "1"}
SKELETONS = {
    "chain": (
        with_gradients(lambda q, k, v: tf.nn.softmax(tf.matmul(q, k, transpose_b=True)) @ v),
        *(normal(2, 35, 12) / 3, normal(2, 21, 12), normal(2, 21, 9)),
    ),
    "run_from_points": (
        with_gradients(lambda x, w: tf.nn.conv2d(x, w, 1, "SAME")),
        *(normal(1, 5, 6, 3), normal(3, 3, 3, 5) / 8),
    ),
}


def match_the_cpu(platform, *names):
    assert platform.lower() in _native.devices()[0].platform.lower()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    for name in names or SAMPLES:
        function, *inputs = (SAMPLES | ROUTINES | SKELETONS)[name]
        with tf.device("/CPU:0"):
            want = function(*map(tf.constant, inputs))
        launches = _native.counters()["launches"]
        got = tf.function(function, autograph=False)(*inputs)
        assert _native.counters()["launches"] > launches, name
        for g, w in zip(tf.nest.flatten(got), tf.nest.flatten(want), strict=True):
            np.testing.assert_allclose(g, w, rtol=1e-4, atol=1e-4, err_msg=name)


def train_like_the_cpu(platform):
    match_the_cpu(platform)
    with tf.device("/CPU:0"):
        want = models.trained().get_weights()
    for g, w in zip(models.trained().get_weights(), want, strict=True):
        np.testing.assert_allclose(g, w, rtol=1e-4, atol=1e-4)


def match_in_the_other_routines(platform):
    match_the_cpu(platform, *ROUTINES)


def match_in_the_forced_skeletons(platform):
    for kernel in SKELETONS:
        with tf_opencl.profile() as profile:
            match_the_cpu(platform, kernel)
        assert any(row.kernel.startswith(kernel) for row in profile.rows()), kernel


@pytest.mark.slow
def test_attention_and_winograd_on_a_small_gpu(shim):
    processes.run(match_in_the_forced_skeletons, "", **shim, **FORCED, SMALL_GPU="1")


@pytest.mark.slow
@pytest.mark.parametrize("group_size", ["2", "64"])
def test_routines_with_barriers_on_a_small_gpu(shim, group_size):
    processes.run(
        match_in_the_other_routines, "", **shim, SMALL_GPU="1", KERNEL_GROUP_SIZE=group_size
    )


def train_in_barely_aligned_memory():
    if _native.devices()[0].platform == "Portable Computing Language":
        address = tf_opencl.kernel("y[i] = (ulong)x % 256;", ["x"], ["y"])
        assert address(tf.ones([1])) == 16
    train_like_the_cpu("")


def test_within_the_limits_of_a_small_gpu(shim):
    processes.run(train_in_barely_aligned_memory, **shim, SMALL_GPU="1")


def test_a_device_that_cannot_align_vectors_is_left_out(shim):
    code = "from tf_opencl import cli; cli.main(['devices'])"
    written = processes.run_python(code, **shim, SMALL_GPU="1", BUFFER_ALIGNMENT="8")
    assert "not aligned for vectors" in "".join(written) and "/OPENCL:0" not in written.stdout


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(["map", "normalisation", "long product", "linear algebra"], id="some"),
        pytest.param([], id="all", marks=pytest.mark.slow),
    ],
)
def test_kernels_with_a_lower_limit_than_the_device(shim, names):
    processes.run(match_the_cpu, "", *names, **shim, SMALL_GPU="1", KERNEL_GROUP_SIZE="24")


@pytest.mark.needs("oclgrind")
@pytest.mark.parametrize(
    ("device_class", "job"),
    [
        ("gpu", match_the_cpu),
        pytest.param("gpu", train_like_the_cpu, marks=pytest.mark.slow),
        pytest.param("gpu", match_in_the_other_routines, marks=pytest.mark.slow),
        pytest.param("gpu", match_in_the_forced_skeletons, marks=pytest.mark.slow),
        pytest.param("cpu", train_like_the_cpu, marks=pytest.mark.slow),
        pytest.param("cpu", match_in_the_forced_skeletons, marks=pytest.mark.slow),
    ],
)
def test_clean_under_oclgrind(device_class, job, tmp_path):
    settings = FORCED if job is match_in_the_forced_skeletons else {}
    assert oclgrinds_findings(job, tmp_path, TF_OPENCL_DEVICE_CLASS=device_class, **settings) == ""


def gather_far_out_of_range(_):
    for dtype in tf.int32, tf.int64:
        rows = tf.constant([1, 2**28, -(2**28)], dtype)
        np.testing.assert_array_equal(tf.gather([[1.0], [2.0]], rows), [[2], [0], [0]])


@pytest.mark.needs("oclgrind")
def test_a_gather_reads_nothing_at_a_wild_index(tmp_path):
    """An optimiser may drop the load of a value that is then replaced, and hide the fault."""
    unoptimised = {"OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}
    assert oclgrinds_findings(gather_far_out_of_range, tmp_path, **unoptimised) == ""


def oclgrinds_findings(job, folder, **settings):
    prefix = Path(shutil.which("oclgrind")).resolve().parents[1]
    log = folder / "findings.txt"
    processes.run(
        job,
        "Oclgrind",
        TF_OPENCL_LIBRARY=str(next(prefix.glob("lib*/**/liboclgrind-rt.so"))),
        OCLGRIND_DATA_RACES="1",
        OCLGRIND_CHECK_API="1",
        OCLGRIND_LOG=str(log),
        **settings,
    )
    return log.read_text()


def be_right_or_loud_on_llvmpipe():
    diagonals, ones = tf.ones([3, 70_001]), tf.ones([70_001, 1])
    solved = tf.linalg.tridiagonal_solve(diagonals * [[1], [4], [1]], 6 * ones)
    np.testing.assert_allclose(solved[20:-20], 1, rtol=1e-5)
    # This one is singular, so a single work-item takes all of its rows.
    with pytest.raises(tf.errors.UnimplementedError, match=r"Solve is too large .* 65,535"):
        tf.linalg.tridiagonal_solve(diagonals, ones)
    count = tf_opencl.kernel(
        "for (long j = 0; j < n; ++j) y[i] += x[i];", ["x"], ["y"], sizes=["n"]
    )
    with pytest.raises(tf.errors.UnimplementedError, match="65,535"):
        count(1.0, n=70_000)
    assert count(1.0, n=60_000) == 60_000
    match_the_cpu("rusticl")


@pytest.mark.needs("/etc/OpenCL/vendors/rusticl.icd")
def test_on_rusticl(tmp_path):
    processes.run(
        be_right_or_loud_on_llvmpipe,
        TF_OPENCL_CACHE_DIR=str(tmp_path),
        OCL_ICD_VENDORS="/etc/OpenCL/vendors/rusticl.icd",
        RUSTICL_ENABLE="llvmpipe",
    )
