"""What every contestant shares: the precisions, the inputs, the check and the clock."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tf_opencl.benchmarks.cases import Case


@dataclass(frozen=True)
class Precision:
    name: str
    dtype: str
    tolerance: float  # Of the error's norm, as a share of the result's.

    @property
    def allow_tf32(self) -> bool:
        return self.name == "tf32"


PRECISIONS = {
    precision.name: precision
    for precision in (
        Precision("float32", "float32", 2e-5),
        Precision("tf32", "float32", 2e-3),
        Precision("float16", "float16", 2e-3),
    )
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    result: np.ndarray


class Contestant(Protocol):
    name: str

    def measure(self, case: Case, precision: Precision, budget: float) -> Timing | None:
        """Times the case on `inputs_of(case, precision)`, if it can run that."""


@functools.cache
def _noise(slot: int, dtype: str) -> np.ndarray:
    # A prime length, so that no two rows of a tensor come out the same.
    return np.random.default_rng(slot).standard_normal(1_000_003, np.float32).astype(dtype)


_streams: dict[tuple[int, str], np.ndarray] = {}


def stream(slot: int, dtype: str, size: int) -> np.ndarray:
    """The first `size` random numbers of a case's input `slot`. They are the same for all cases."""
    if len(_streams.get((slot, dtype), ())) < size:
        _streams[slot, dtype] = np.resize(_noise(slot, dtype), size)
    return _streams[slot, dtype][:size]


def inputs_of(case: Case, precision: Precision) -> list[np.ndarray]:
    shapes = enumerate(case.input_shapes())
    return [stream(i, precision.dtype, math.prod(shape)).reshape(shape) for i, shape in shapes]


@functools.lru_cache(1)
def _samples(
    case: Case, precision: Precision, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    size = math.prod(shape)
    places = np.unique([0, size - 1, *np.random.default_rng(0).integers(size, size=22)])
    inputs = inputs_of(case, precision)
    indices = zip(*np.unravel_index(places, shape), strict=True)
    return places, np.array([case.element(inputs, tuple(map(int, index))) for index in indices])


def error_of(result: np.ndarray, case: Case, precision: Precision) -> float:
    """The relative error in a sample of the result, against float64."""
    places, expected = _samples(case, precision, result.shape)
    error = np.linalg.norm(result.flat[places] - expected) / np.linalg.norm(expected)
    return float(error) if np.isfinite(error) else math.inf


def seconds_per_run(run_and_wait: Callable[[int], None], budget: float) -> float:
    """The median of three batches of runs, which take about `budget` seconds together."""

    def batch(runs: int) -> float:
        start = time.perf_counter()
        run_and_wait(runs)
        return (time.perf_counter() - start) / runs

    batch(1)
    runs = 1
    for _ in range(2):  # The first estimate is mostly the cost of waiting.
        runs = max(1, min(20 * runs, round(budget / 4 / batch(runs))))
    return float(np.median([batch(runs) for _ in range(3)]))


def bytes_moved(inputs: Sequence[np.ndarray], result: np.ndarray) -> int:
    return sum(array.nbytes for array in (*inputs, result))
