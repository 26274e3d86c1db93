"""Kernels that exchange registers, on the CPU runtimes that offer every size of subgroup."""

import os
from pathlib import Path

import numpy as np
import processes
import pytest
import tensorflow as tf
import test_products

from tf_opencl import _native
from tf_opencl.benchmarks.cases import Convolution, MatMul

from . import checks

SIZES = {"xe-hpg": 8, "xe2": 16, "rdna3": 32, "gcn": 64}


def check_kernels(size):
    normal, launches_of = checks.normal, checks.launches_of
    for shape in (5, 24), (3, 3000):
        launches_of(lambda x: tf.nn.softmax(checks.normalized(x)), normal(*shape))
    launches_of(lambda x: [tf.reduce_sum(x, 0), tf.reduce_max(x, 0)], normal(700, 12))
    launches_of(lambda x: tf.argmax(x, 1), normal(3, 900))
    launches_of(lambda x: tf.cumsum(x, 1), normal(2, 9000))
    launches_of(lambda x: tf.reduce_min(x, 1), np.arange(600).reshape(2, -1).astype("int8"))
    launches_of(lambda a, b: tf.matmul(a, b, transpose_a=True), normal(72, 1024), normal(72, 640))
    checks.check_norm_product_and_residual(rows=3)
    checks.check_attention()
    sources = "".join(file.read_text() for file in Path(os.environ["TF_OPENCL_DUMP"]).glob("*.cl"))
    for entry in "reduce", "run_scan_together", "stream":
        programs = [text for text in sources.split("#define ENTRY ") if text.startswith(entry)]
        assert any(f"#define SUBGROUP_SIZE {size}\n" in text for text in programs), entry
    assert (f"#define SHARERS {size}\n" in sources) == (int(size) <= 16)


def run_as(family, function, **settings):
    device = _native.devices()[0]
    if not device.is_cpu or "cl_intel_required_subgroup_size" not in device.extensions:
        pytest.skip("this runtime can't be asked for a size")
    settings |= {"TF_OPENCL_TARGET": family, "TF_OPENCL_DEVICE_CLASS": ""}
    processes.run(function, SIZES[family], **settings)


@pytest.mark.parametrize(
    "family",
    ["xe2", *(pytest.param(name, marks=pytest.mark.slow) for name in SIZES if name != "xe2")],
)
def test_results_are_right_and_repeat(family, tmp_path):
    run_as(family, check_kernels, TF_OPENCL_DUMP=tmp_path)


def check_products(size):
    def each_plain_tile(names):
        return test_products.each_tile([name for name in names if name.startswith("portable")])

    test_products.check_matmul(MatMul(264, 296, 200, "TN"), "float32", each_plain_tile)
    for layout, dtype in ("NT", "float32"), ("TT", "int8"), ("NN", "int32"):
        test_products.check_matmul(MatMul(1031, 1024, 197, layout), dtype)
    for direction in "forward", "input", "filter":
        case = Convolution((8, 19, 17, 64), 128, (3, 3), padding=1)
        test_products.test_convolutions(case, "float32", direction)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["xe-hpg", "xe2"])
def test_products_whose_work_items_share_factors(family):
    run_as(family, check_products)
