"""Products of few rows give the CPU's answers in few launches."""

import processes
import pytest
from routines.conftest import shim
from routines.forms import AS_A_GPU, in_other_forms
from trust.test_runtimes import oclgrinds_findings

from . import checks

__all__ = ["shim"]

SLOW_CHECKS = [
    checks.check_shapes,
    checks.check_long_k,
    checks.check_gate,
    checks.check_siblings,
    checks.check_projections_after_attention,
    checks.check_keras_attention,
    checks.check_attention_to_many_keys,
    checks.check_results_that_move,
    checks.check_quantized_layers,
    checks.check_quantized_embeddings,
    checks.check_decoders,
]


def test_one_launch_takes_a_norm_a_softmax_or_packed_weights():
    processes.run(checks.check_quickly, **AS_A_GPU)


@pytest.mark.slow
@pytest.mark.parametrize("check", SLOW_CHECKS)
def test_streams(check):
    processes.run(check, **AS_A_GPU)


def test_int4_through_denormals():
    processes.run(checks.check_int4_at_any_magnitude, TF_OPENCL_TARGET="ampere")


@pytest.mark.slow
@pytest.mark.parametrize("first", range(2, 100, 14))
def test_random_products(first):
    processes.run(checks.check_random_products, first, 14, **AS_A_GPU)


test_shapes_in_other_forms = in_other_forms(checks.check_shapes)


@pytest.mark.slow
@pytest.mark.needs("oclgrind")
def test_clean_under_oclgrind(tmp_path):
    assert oclgrinds_findings(checks.check_quickly, tmp_path, **AS_A_GPU) == ""


@pytest.mark.slow
@pytest.mark.needs("/etc/OpenCL/vendors/rusticl.icd")
def test_on_rusticl():
    driver = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/rusticl.icd", "RUSTICL_ENABLE": "llvmpipe"}
    processes.run(checks.check_quickly, **driver, **AS_A_GPU)
