"""Measures the tilings of a case's products."""

import math
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from tf_opencl import _native
from tf_opencl.benchmarks.cases import Case
from tf_opencl.benchmarks.measure import Precision, error_of
from tf_opencl.benchmarks.opencl import OpenCL, Output, record

# A smaller gain may be noise, and another tiling costs another program.
LEAST_GAIN = 1.04
TRIAL_SECONDS = 0.004


@dataclass
class Findings:
    products: list[str]  # Their keys in a tuning table.
    untuned: float = math.inf  # Seconds, as are the values below.
    noise: float = 0
    tilings: dict[str, float] = field(default_factory=dict)
    rejected: dict[str, str] = field(default_factory=dict)  # With the reason.

    @property
    def winner(self) -> str | None:
        best = min(self.tilings, key=self.tilings.__getitem__, default=None)
        return (
            best if best and self.tilings[best] * LEAST_GAIN + self.noise < self.untuned else None
        )


def search(
    device: OpenCL, case: Case, precision: Precision, most: int, deadline: float = math.inf
) -> Findings:
    """Tries the `most` promising tilings, until time.monotonic() passes `deadline`.

    All products of a case get the same tiling. The compiler must have no table installed.
    """
    products = dict(record(case, precision).tilings(device.index, precision.allow_tf32))
    findings = Findings(list(products))
    if not products:
        return findings
    trial = _Trial(device, case, precision)
    findings.untuned = trial.seconds(trial.untuned)
    # Where the host's launches set the pace, times wander by a good part of one.
    findings.noise = device.launch_seconds / 3
    names = next(iter(products.values()))[:most]
    workers = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(workers) as pool:
        # In rounds, so that no compiler competes with a measurement.
        for first in range(0, len(names), workers):
            if time.monotonic() > deadline:
                break
            programs = {name: pool.submit(trial.compile, name) for name in names[first:][:workers]}
            wait(programs.values())
            for name, program in programs.items():
                try:
                    if not trial.is_right(program.result()):
                        raise RuntimeError("its numbers are wrong")
                    findings.tilings[name] = trial.seconds(program.result())
                except RuntimeError as error:
                    findings.rejected[name] = str(error).partition("\n")[0]
    # Once more: the device may have been cold at first, and the winner may have been lucky.
    if winner := findings.winner:
        findings.untuned = min(findings.untuned, trial.seconds(trial.untuned))
        findings.tilings[winner] = trial.seconds(trial.compile(winner))
    return findings


class _Trial:
    """Checks a sample of the untuned result against float64, and all of every other against it."""

    def __init__(self, device: OpenCL, case: Case, precision: Precision) -> None:
        self._index, self._case, self._precision = device.index, case, precision
        self._device = device
        self._inputs = device.inputs(case, precision)
        shape = tuple(record(case, precision).shape)
        self._expected, self._output = (
            Output.on(self._index, shape, precision.dtype) for _ in "ab"
        )
        self.untuned = self.compile("")
        self.untuned.enqueue([*self._inputs, self._expected.array])
        if error_of(self._expected.read(), case, precision) > precision.tolerance:
            raise RuntimeError(f"{case} is wrong in {precision.name}; run `tf-opencl verify`")
        self._worst_square, sum_of_squares = _comparisons(self._index, shape, precision.dtype)
        self._mean_square = self._compare(sum_of_squares) / math.prod(shape)

    def compile(self, tiling: str) -> _native.Program:
        value = record(self._case, self._precision)
        return value.compile(self._index, self._precision.allow_tf32, tiling)

    def is_right(self, program: _native.Program) -> bool:
        self._output.poison()
        program.enqueue([*self._inputs, self._output.array])
        # The worst of many errors is several times their norm.
        limit = (10 * self._precision.tolerance) ** 2 * self._mean_square
        return self._compare(self._worst_square) <= limit

    def seconds(self, program: _native.Program) -> float:
        return self._device.seconds(program, [*self._inputs, self._output.array], TRIAL_SECONDS)

    def _compare(self, program: _native.Program) -> float:
        scalar = Output.on(self._index, (), "float32")
        program.enqueue([self._expected.array, self._output.array, scalar.array])
        return float(scalar.read())


def _comparisons(index: int, shape: Sequence[int], dtype: str) -> list[_native.Program]:
    """Programs for the largest squared difference, and for the sum of the first input's squares."""
    recording, size = _native.Recording(), math.prod(shape)
    expected, actual = (recording.input(dtype, [size]) for _ in "ab")
    worst = ((actual - expected) * (actual - expected)).max([0])
    total = (expected * expected).sum([0])
    return [value.compile(index, allow_tf32=False) for value in (worst, total)]
