"""Runs float32 products through CLBlast, in an OpenCL context of its own."""

import contextlib
import ctypes
import ctypes.util
import os
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

import numpy as np

from tf_opencl import _native
from tf_opencl.benchmarks.cases import Case, MatMul
from tf_opencl.benchmarks.measure import Precision, Timing, inputs_of, seconds_per_run

_ALL_DEVICES = 0xFFFFFFFF
_DEVICE_NAME = 0x102B
_READ_WRITE_COPY = 1 | 32
_ROW_MAJOR = 101
_TRANSPOSE = {"N": 111, "T": 112}


class CLBlast:
    name = "CLBlast"

    def __init__(self, device: _native.DeviceInfo) -> None:
        """Raises OSError if the library is missing or can't reach the device."""
        if os.environ.get("TF_OPENCL_LIBRARY"):
            raise OSError("CLBlast sees only the devices of the system's OpenCL loader")
        self._blas = ctypes.CDLL(ctypes.util.find_library("clblast") or "libclblast.so.1")
        self._cl = ctypes.CDLL("libOpenCL.so.1")
        handle = self._find(device.name)
        self._context = self._create("Context", None, 1, byref(handle), None, None)
        self._queue = self._create("CommandQueue", self._context, handle, c_uint64(0))

    def measure(self, case: Case, precision: Precision, budget: float) -> Timing | None:
        if not isinstance(case, MatMul) or precision.name != "float32":
            return None
        result = np.zeros((case.batch, case.m, case.n), np.float32)
        with contextlib.ExitStack() as stack:
            buffers, operands = [], []
            for array in (*inputs_of(case, precision), result):
                place = c_size_t(array.nbytes), c_void_p(array.ctypes.data)
                buffer = self._create("Buffer", self._context, c_uint64(_READ_WRITE_COPY), *place)
                stack.callback(self._cl.clReleaseMemObject, buffer)
                buffers.append(buffer)
                strides = [array.shape[2], array[0].size][: 1 + (case.batch > 1)]
                operands.append([buffer, *map(c_size_t, (0, *strides))])
            seconds = seconds_per_run(lambda times: self._multiply(case, operands, times), budget)
            read = self._cl.clEnqueueReadBuffer
            _check(read(self._queue, buffers[2], 1, c_size_t(0), *place, 0, None, None))
        return Timing(seconds, result)

    def _multiply(self, case: MatMul, operands: list[list[Any]], times: int) -> None:
        a, b, c = operands
        arguments = [_ROW_MAJOR, *(_TRANSPOSE[way] for way in case.layout)]
        sizes = [c_size_t(size) for size in (case.m, case.n, case.k)]
        rest = [c_float(1), *a, *b, c_float(0), *c]
        gemm = self._blas.CLBlastSgemm
        if case.batch > 1:
            gemm = self._blas.CLBlastSgemmStridedBatched
            rest.append(c_size_t(case.batch))
        for _ in range(times):
            _check(gemm(*arguments, *sizes, *rest, byref(self._queue), None))
        _check(self._cl.clFinish(self._queue))

    def _create(self, kind: str, *arguments: Any) -> c_void_p:
        create = getattr(self._cl, f"clCreate{kind}")
        create.restype = c_void_p
        status = c_int()
        handle = c_void_p(create(*arguments, byref(status)))
        _check(status.value)
        return handle

    def _find(self, name: str) -> c_void_p:
        for platform in _handles(self._cl.clGetPlatformIDs):
            for device in _handles(self._cl.clGetDeviceIDs, platform, c_uint64(_ALL_DEVICES)):
                text = ctypes.create_string_buffer(1024)
                self._cl.clGetDeviceInfo(device, _DEVICE_NAME, c_size_t(len(text)), text, None)
                if text.value.decode().strip() == name:
                    return device
        raise OSError(f"CLBlast's OpenCL loader doesn't list {name}")


def _handles(query: Any, *arguments: Any) -> list[c_void_p]:
    handles, count = (c_void_p * 64)(), c_uint()
    query(*arguments, len(handles), handles, byref(count))
    return [c_void_p(handle) for handle in handles[: count.value]]


def _check(status: int) -> None:
    if status != 0:
        raise OSError(f"CLBlast or its OpenCL driver failed with status {status}")
