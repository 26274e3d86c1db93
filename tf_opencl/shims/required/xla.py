"""`jit_compile=True` fails with "No JIT device registered": a plug-in can't use XLA.

When a function that holds such marks is called, or given to tf.data, an unmarked twin runs in its
place. Traces are left alone, so they still use XLA on the CPU and export as they would without this
package.
"""

import weakref
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import private, replace
from tf_opencl.shims.twins import AtomicFunction, Setting, holds_marks, homes_of, is_marked, twin_of

ConcreteFunction = private(
    "tensorflow.python.eager.polymorphic_function.concrete_function:ConcreteFunction",
    "_inference_function",
)
DatasetFunction = private(
    "tensorflow.python.data.ops.structured_function:StructuredFunctionWrapper", "_function"
)

_twins_on_device: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def install() -> None:
    _call_twins()
    _map_twins()


def runnable(function: Any, inputs: Sequence[Any]) -> Any:
    """The AtomicFunction to run for `function` in the current device scope."""
    if not holds_marks(function):
        return function
    if not placement.in_opencl_scope():
        return twin_of(function, Setting(False, homes_of(inputs)))
    if function not in _twins_on_device:  # A step has too many inputs to look at each time.
        _twins_on_device[function] = twin_of(function, Setting(True, homes_of(inputs)))
    return _twins_on_device[function]


def _call_twins() -> None:
    stock = AtomicFunction.call_flat

    @replace(AtomicFunction, "call_flat")
    def call_flat(self: Any, *inputs: Any) -> Any:
        if not (tf.executing_eagerly() and holds_marks(self)):
            return stock(self, *inputs)
        is_elsewhere = is_marked(self) and not placement.in_opencl_scope()
        if is_elsewhere and (home := max(homes_of(inputs), default="")):
            with tf.device(home):
                return stock(runnable(self, inputs), *inputs)
        return stock(runnable(self, inputs), *inputs)


def _map_twins() -> None:
    """The functions of tf.data run on the CPU, so only those that take our variables need twins."""
    stock = DatasetFunction.__init__

    @replace(DatasetFunction, "__init__")
    def initialize(self: Any, *arguments: Any, **options: Any) -> None:
        stock(self, *arguments, **options)
        trace = self._function
        if not (isinstance(trace, ConcreteFunction) and holds_marks(trace._inference_function)):
            return
        captures = homes_of(trace.captured_inputs)
        if any(captures):
            homes = ("",) * (len(trace.inputs) - len(captures)) + captures
            twin = twin_of(trace._inference_function, Setting(False, homes))
            self._function = ConcreteFunction(twin)
