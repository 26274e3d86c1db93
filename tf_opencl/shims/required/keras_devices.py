"""Keras takes any device that is not a CPU for a CUDA card, wherever the model is placed.

It then turns `jit_compile="auto"` into XLA, for models on the CPU too, and drops the detours that
`channels_first` layers need on the CPU.
"""

import sys
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace

Model = private("keras:Model", "_resolve_auto_jit_compile")
_BACKEND = "keras.src.backend.tensorflow"
# The module moved in 3.16, and before 3.15 the detours don't depend on the devices.
nn = sys.modules.get(f"{_BACKEND}.ops.nn") or sys.modules.get(f"{_BACKEND}.nn")


def install() -> None:
    stock = Model._resolve_auto_jit_compile

    @replace(Model, "_resolve_auto_jit_compile")
    def resolve_auto_jit_compile(self: Any) -> bool:
        return placement.has_other_accelerators() and stock(self)

    if hasattr(nn, "_cpu_only"):
        replace(nn, "_cpu_only")(_cpu_only)


def _cpu_only() -> bool:
    # A trace keeps the detours, since it may later run on the CPU or be exported.
    runs_on_device = tf.executing_eagerly() and placement.in_opencl_scope()
    return not (runs_on_device or placement.has_other_accelerators())
