"""When a Radeon's dot products are used. The shim plays the card, and a macro its instruction."""

import processes
import pytest
import tensorflow as tf
import test_products

from tf_opencl import _native
from tf_opencl.benchmarks.cases import MatMul

INSTRUCTION = """
#define __GFX10__ 1
#undef as_half2
#define as_half2(word) (word)
#define HALF(word, shift) from_float16((word) >> shift)
#define __builtin_amdgcn_fdot2(a, b, c, clamp) \\
  (dawdle(c) + HALF(a, 0) * HALF(b, 0) + HALF(a, 16) * HALF(b, SHIFT))
__attribute__((noinline)) float dawdle(float x) {
  volatile float kept = x;
  return kept;
}
"""
SLOW = f"#define SHIFT 16{INSTRUCTION}"
WRONG = f"#define SHIFT 0{INSTRUCTION}"


def multiply(is_deterministic):
    if is_deterministic == "True":
        tf.config.experimental.enable_op_determinism()
    assert _native.target_of(0) == "rdna2"

    def best(names):
        print(names[0].split()[0])
        return names[:1]

    test_products.check_matmul(MatMul(136, 264, 200), "float16", best)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prefix", "is_deterministic", "form"),
    [
        ("", False, "portable"),
        (WRONG, True, "portable"),
        (SLOW, False, "portable"),
        (SLOW, True, "dot2"),
    ],
    ids=["absent", "wrong", "slow", "slow but not timed"],
)
def test_a_form_must_build_be_exact_and_win(shim, prefix, is_deterministic, form):
    radeon = {"GPU_NAME": "gfx1030", "COMPUTE_UNITS": "1", "SOURCE_PREFIX": prefix}
    own_family = {"TF_OPENCL_TARGET": "", "TF_OPENCL_DEVICE_CLASS": ""}
    written = processes.run(multiply, is_deterministic, **shim, **radeon, **own_family)
    assert written.stdout.split() == [form]
    assert "error:" not in written.stderr and "error generated" not in written.stderr
