"""Keras takes any device that is not a CPU for a CUDA card, wherever the model is placed.

It then turns `jit_compile="auto"` into XLA, for models on the CPU too, and drops the detours that
`channels_first` layers need on the CPU.
"""

from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace

Trainer = private("keras.src.trainers.trainer:BaseTrainer", "_resolve_auto_jit_compile")
nn = private("keras.src.backend.tensorflow.ops.nn", "_cpu_only")
backend = private("keras.src.backend.config:backend")


def install() -> None:
    stock = Trainer._resolve_auto_jit_compile

    @replace(Trainer, "_resolve_auto_jit_compile")
    def resolve_auto_jit_compile(self: Any) -> bool:
        keras_knows_best = backend() != "tensorflow" or placement.has_other_accelerators()
        return keras_knows_best and stock(self)

    @replace(nn, "_cpu_only")
    def cpu_only() -> bool:
        # A trace keeps the detours, since it may later run on the CPU or be exported.
        runs_on_device = tf.executing_eagerly() and placement.in_opencl_scope()
        return not (runs_on_device or placement.has_other_accelerators())
