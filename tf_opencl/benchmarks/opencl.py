"""Runs cases through this project's compiler."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from tf_opencl import _native
from tf_opencl.benchmarks.cases import Add, Case, MatMul, Shape
from tf_opencl.benchmarks.measure import PRECISIONS, Precision, Timing, seconds_per_run, stream


def record_all(case: Case, precision: Precision) -> list[_native.Lazy]:
    recording = _native.Recording()
    inputs = [recording.input(precision.dtype, shape) for shape in case.input_shapes()]
    return [result.cast(precision.dtype) for result in case.record_all(inputs, precision.dtype)]


def record(case: Case, precision: Precision) -> _native.Lazy:
    return record_all(case, precision)[0]


def as_bytes(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


@dataclass(frozen=True)
class Output:
    array: _native.DeviceArray
    shape: Shape
    dtype: str

    @classmethod
    def on(cls, index: int, shape: Shape, dtype: str) -> "Output":
        output = cls(_native.DeviceArray(index, _bytes(shape, dtype)), shape, dtype)
        output.poison()
        return output

    def poison(self) -> None:
        """Fills it with NaN, so that an element that is never written shows."""
        self.array.poison(_bytes(self.shape, self.dtype))

    def read(self) -> np.ndarray:
        result = np.empty(self.shape, self.dtype)
        self.array.download(as_bytes(result))
        return result


class OpenCL:
    name = "tf_opencl"

    def __init__(self, index: int) -> None:
        self.index = index
        self._streams: dict[tuple[int, str], tuple[int, _native.DeviceArray]] = {}

    def inputs(self, case: Case, precision: Precision) -> list[_native.DeviceArray]:
        shapes = enumerate(case.input_shapes())
        return [self._stream(slot, precision.dtype, math.prod(shape)) for slot, shape in shapes]

    def measure(self, case: Case, precision: Precision, budget: float) -> Timing:
        values = record_all(case, precision)
        program = values[0].compile(self.index, precision.allow_tf32, others=values[1:])
        outputs = [Output.on(self.index, tuple(x.shape), precision.dtype) for x in values]
        arrays = [*self.inputs(case, precision), *(output.array for output in outputs)]
        seconds = self.seconds(program, arrays, budget)
        return Timing(seconds, np.concatenate([output.read() for output in outputs]))

    def seconds(
        self, program: _native.Program, arrays: list[_native.DeviceArray], budget: float
    ) -> float:
        def run_and_wait(times: int) -> None:
            program.enqueue(arrays, times)
            _native.synchronize(self.index)

        return seconds_per_run(run_and_wait, budget)

    @functools.cached_property
    def launch_seconds(self) -> float:
        return self.measure(Add(1), PRECISIONS["float32"], budget=0.02).seconds

    def matrix_units(self) -> dict[str, str]:
        """The form that large products use, for each precision that has one."""
        forms = {}
        for name, precision in PRECISIONS.items():
            value = record(MatMul(4096, 4096, 4096), precision)
            ((_, tilings),) = value.tilings(self.index, precision.allow_tf32)
            forms[name] = tilings[0].split()[0]
        return {name: form for name, form in forms.items() if form not in ("cpu", "portable")}

    def _stream(self, slot: int, dtype: str, size: int) -> _native.DeviceArray:
        if (slot, dtype) not in self._streams or self._streams[slot, dtype][0] < size:
            self._streams.pop((slot, dtype), None)
            array = _native.DeviceArray(self.index, _bytes((size,), dtype))
            array.upload(as_bytes(stream(slot, dtype, size)))
            self._streams[slot, dtype] = size, array
        return self._streams[slot, dtype][1]


def _bytes(shape: Shape, dtype: str) -> int:
    return math.prod(shape) * np.dtype(dtype).itemsize
