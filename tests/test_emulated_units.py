"""AMD's and Intel's matrix forms, with their instructions emulated on the present device."""

from pathlib import Path

import numpy as np
import processes
import pytest
import test_products
from attention import test_chain_kernels

from tf_opencl.benchmarks.attention import reference
from tf_opencl.benchmarks.cases import MatMul

FORMS = {
    "rdna2": "dot2",
    "rdna3": "wmma3",
    "rdna4": "wmma4",
    "cdna3": "mfma",
    "xe-hpg": "dpas8",
    "xe2": "dpas16",
}
WITH_ATTENTION = [family for family in FORMS if family != "rdna2"]


def settings(family):
    # PoCL 3.1's default method, which vectorises, miscompiles some kernels with many barriers.
    pocl = {"POCL_WORK_GROUP_METHOD": "loops"}
    return {"TF_OPENCL_TARGET": family, "TF_OPENCL_DEVICE_CLASS": "", **pocl}


def run(function, family):
    """As the command line, which saves loading TensorFlow."""
    code = (
        f"import sys; sys.argv = ['tf-opencl']; sys.path.insert(0, {str(Path(__file__).parent)!r})"
        f"\nimport test_emulated_units as module; module.{function.__name__}({family!r})"
    )
    processes.run_python(code, **settings(family))


def check_product(family):
    def best(names):
        assert names[0].startswith(FORMS[family])
        return [name for name in names if name.endswith("/1")][:1]

    # The probe has checked NT and TN, or the form would not be offered.
    test_products.check_matmul(MatMul(136, 264, 200, "NN"), "float16", best)
    if family == "rdna3":  # The others' attention is left to the slow tests.
        check_attention(family)


def check_attention(family):
    rng = np.random.default_rng(0)
    shapes = [(8, 150, 24), (8, 120, 24), (8, 120, 32)]
    inputs = [rng.standard_normal(shape).astype("float16") for shape in shapes]
    (got,), kernels = test_chain_kernels.run(inputs, "chain", allow_tf32=False)
    assert f"chain_{FORMS[family]}" in kernels
    (want,) = reference(*inputs)
    error = np.linalg.norm(got.astype(np.float64) - want) / np.linalg.norm(want)
    assert error <= test_chain_kernels.TOLERANCES["float16"]


@pytest.mark.parametrize("family", FORMS)
def test_a_product(family):
    run(check_product, family)


def check_chain_tilings(family):
    """The own rows in registers and in local memory, with one wave and with two for each."""
    form = FORMS[family]
    peers = {"mfma": 4, "dpas8": 1, "dpas16": 1}.get(form, 2)
    for team, own in (peers, "kept"), (peers, "staged"), (2 * peers, "kept"):
        tiling = f"chain {form} {32 if team > peers else 64}x32 1/{team} {own}"
        kernels = test_chain_kernels.check_both_passes(tiling, "bfloat16", 5, 150, 190, 24, 32)
        assert kernels.count(f"chain_{form}") == 3


@pytest.mark.slow
@pytest.mark.parametrize("family", WITH_ATTENTION)
def test_each_kind_of_chain_tiling(family):
    run(check_chain_tilings, family)


@pytest.mark.slow
@pytest.mark.parametrize("family", FORMS)
def test_all_products_convolutions_and_attention(family):
    """Other types take no matrix unit."""
    files = test_products.__file__, test_chain_kernels.__file__
    processes.run_tests(*files, "--slow", "-k", "float16 or halves", **settings(family))
