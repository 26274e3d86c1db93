"""A call of a `tf.function` passes through four threads, and each has to be woken.

Here calls on the device ask for the executor of cc/plugin/abi/inline_executor.h, which stays on the
caller's thread where it can.
"""

from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace

EXECUTOR = "OPENCL_INLINE"

Options = private("tensorflow.python.eager.context:FunctionCallOptions", "as_attrs")


def install() -> None:
    stock = Options.as_attrs

    @replace(Options, "as_attrs")
    def as_attrs(self: Any) -> Any:
        attributes = stock(self)
        # While a function is traced, these end up in the graph, and so in exports.
        if not self.executor_type and tf.executing_eagerly() and placement.in_opencl_scope():
            attributes["executor_type"] = EXECUTOR
        return attributes
