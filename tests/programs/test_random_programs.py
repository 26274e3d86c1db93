"""Random programs with control flow and state, against stock TensorFlow."""

import pytest

from .random_programs import as_function, in_session
from .stock import assert_as_stock

QUICK_SEEDS, SEEDS = 2, 60


@pytest.mark.parametrize("writes", [False, True], ids=["gradients", "writes"])
@pytest.mark.parametrize("way", [as_function, in_session])
@pytest.mark.parametrize(
    "seed",
    [pytest.param(s, marks=[pytest.mark.slow] * (s >= QUICK_SEEDS)) for s in range(SEEDS)],
)
def test_random_program(seed, way, writes):
    assert_as_stock(way, seed, writes, rtol=1e-3, atol=1e-4)


def test_a_loop_that_tensorflow_has_half_removed():
    assert_as_stock(in_session, 12, False, rtol=1e-3, atol=1e-4)
