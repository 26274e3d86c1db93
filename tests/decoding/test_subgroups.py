"""Kernels that exchange registers, on the CPU runtimes that offer every size of subgroup."""

import os
from pathlib import Path

import numpy as np
import processes
import pytest
import tensorflow as tf

from tf_opencl import _native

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
    checks.check_norm_product_and_residual(rows=3)
    checks.check_attention()
    sources = "".join(file.read_text() for file in Path(os.environ["TF_OPENCL_DUMP"]).glob("*.cl"))
    for entry in "reduce", "run_scan_together", "stream":
        programs = [text for text in sources.split("#define ENTRY ") if text.startswith(entry)]
        assert any(f"#define SUBGROUP_SIZE {size}\n" in text for text in programs), entry


@pytest.mark.parametrize(
    "family",
    ["xe2", *(pytest.param(name, marks=pytest.mark.slow) for name in SIZES if name != "xe2")],
)
def test_results_are_right_and_repeat(family, tmp_path):
    device = _native.devices()[0]
    if not device.is_cpu or "cl_intel_required_subgroup_size" not in device.extensions:
        pytest.skip("this runtime can't be asked for a size")
    settings = {
        "TF_OPENCL_TARGET": family,
        "TF_OPENCL_DEVICE_CLASS": "",
        "TF_OPENCL_DUMP": tmp_path,
    }
    processes.run(check_kernels, SIZES[family], **settings)
