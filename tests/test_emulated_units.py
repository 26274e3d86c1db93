"""AMD's and Intel's matrix forms, with their instructions emulated on the present device."""

import os
import subprocess
import sys

import processes
import pytest
import test_products
from attention import test_chain_kernels

from tf_opencl.benchmarks.cases import Convolution

FORMS = {
    "rdna2": "dot2",
    "rdna3": "wmma3",
    "rdna4": "wmma4",
    "cdna3": "mfma",
    "xe-hpg": "dpas8",
    "xe2": "dpas16",
}


def settings(family):
    return {"TF_OPENCL_TARGET": family, "TF_OPENCL_DEVICE_CLASS": ""}


def check_product(form, dtype):
    """One operand lies along k, and the other along its rows."""

    def best(names):
        assert names[0].startswith(form)
        return names[:1]

    case = Convolution((3, 19, 17, 40), 72, (3, 3), padding=1)
    inputs = test_products.random_inputs(case.input_shapes(), dtype)
    expected = test_products.convolve(case, *inputs)
    test_products.check(lambda *x: case.record(x, dtype).cast("float32"), inputs, expected, best)


def check_attention(form, dtype):
    kernels = test_chain_kernels.check_both_passes("chain", dtype, 3, 150, 170, 56, 64)
    assert kernels.count(f"chain_{form}") == 3


def check_sample(family, dtype):
    check_product(FORMS[family], dtype)
    if family != "rdna2":
        check_attention(FORMS[family], dtype)


@pytest.mark.parametrize(
    ("family", "dtype"),
    [
        ("rdna3", "float16"),
        *(
            pytest.param(
                family, "float16" if family == "rdna2" else "bfloat16", marks=pytest.mark.slow
            )
            for family in FORMS
        ),
    ],
)
def test_a_convolution_and_attention(family, dtype):
    processes.run(check_sample, family, dtype, **settings(family))


@pytest.mark.slow
@pytest.mark.parametrize("family", FORMS)
def test_all_products_convolutions_and_attention(family):
    files = [test_products.__file__, test_chain_kernels.__file__]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--slow", *files],
        env=os.environ | settings(family),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
