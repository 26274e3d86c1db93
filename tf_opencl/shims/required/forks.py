"""In a forked child a `tf.function` hangs: it waits for threads that only the parent has.

The runtime refuses to work in such a child and says why, but a function never gets that far.
"""

import os
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace

Context = private("tensorflow.python.eager.context:Context", "call_function")


def install() -> None:
    os.register_at_fork(after_in_child=_refuse_functions)


def _refuse_functions() -> None:
    stock = Context.call_function

    @replace(Context, "call_function")
    def call_function(*arguments: Any, **options: Any) -> Any:
        if placement.in_opencl_scope():
            raise tf.errors.FailedPreconditionError(
                None,
                None,
                "A tf.function can't run on an OpenCL device in a forked process. Start processes "
                "with multiprocessing's 'spawn' method instead.",
            )
        return stock(*arguments, **options)
