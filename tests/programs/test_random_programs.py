"""Random programs with control flow and state, against stock TensorFlow."""

import pytest

from .random_loops import run_loop
from .random_programs import as_function, in_session
from .stock import OURS, Process, assert_as_stock

QUICK_SEEDS, SEEDS = 2, 60
QUICK_LOOPS, LOOPS = 3, 150


@pytest.mark.parametrize("writes", [False, True], ids=["gradients", "writes"])
@pytest.mark.parametrize("way", [as_function, in_session])
@pytest.mark.parametrize(
    "seed",
    [pytest.param(s, marks=[pytest.mark.slow] * (s >= QUICK_SEEDS)) for s in range(SEEDS)],
)
def test_random_program(seed, way, writes):
    assert_as_stock(way, seed, writes, rtol=1e-3, atol=1e-4)


@pytest.fixture(scope="module", params=["own", "gpu"])
def ours(request):
    """Only a GPU's kernels run all steps of a loop in one launch."""
    if request.param == "own":
        yield OURS
    else:
        with Process(with_package=True, TF_OPENCL_DEVICE_CLASS="gpu") as process:
            yield process


@pytest.mark.parametrize(
    "seed",
    [pytest.param(s, marks=[pytest.mark.slow] * (s >= QUICK_LOOPS)) for s in range(LOOPS)],
)
def test_random_loop(seed, ours):
    assert_as_stock(run_loop, seed, rtol=1e-3, atol=1e-3, ours=ours)


@pytest.mark.parametrize("seed", [9, 100])
def test_loops_that_pocl_would_miscompile_with_constant_bounds(seed, ours):
    assert_as_stock(run_loop, seed, rtol=1e-3, atol=1e-3, ours=ours)


def test_a_loop_that_tensorflow_has_half_removed():
    assert_as_stock(in_session, 12, False, rtol=1e-3, atol=1e-4)
