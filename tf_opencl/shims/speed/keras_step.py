"""The Python between two steps of `fit` takes longer than a small model's step on a GPU.

For each batch Keras runs three ops on an optional, and `tf.function` then works out again which
trace fits. Here one op fetches the batch, and its shapes lead straight to the trace that Keras's
own function chose the first time that they were seen.

Before 3.16 Keras fetches the batch inside its trace, so that must stay. But it then asks whether
the step has a result, which waits for the device although a single step always has one.
"""

import inspect
import weakref
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import MismatchError, known, package_of, private, replace
from tf_opencl.shims.required import xla

Model = private("keras:Model", "_make_function", "_autoconvert_optionals")
try:
    known("keras:Model._make_function", "87e65fb2")
    FETCHES_IN_TRACE = True
except MismatchError:
    known("keras:Model._make_function", "c64323fb")
    FETCHES_IN_TRACE = False
known("keras:Model._autoconvert_optionals", "2aa4f80c")
Iterator = private("tensorflow.python.data.ops.iterator_ops:OwnedIterator", "_iterator_resource")
get_next = private("tensorflow.python.ops.gen_dataset_ops:iterator_get_next")
private("tensorflow.python.framework.ops:EagerTensor", "_shape_tuple")
private(
    "tensorflow.python.eager.polymorphic_function.concrete_function:ConcreteFunction",
    *("_captured_inputs", "_inference_function"),
)
private("tensorflow.python.eager.context:Context", "call_function")
name_users_code = private(
    "tensorflow.python.eager.polymorphic_function.atomic_function:InterpolateRuntimeError"
)


def install() -> None:
    stock = Model._make_function

    @replace(Model, "_make_function")
    def make_function(self: Any, step_function: Any) -> Any:
        function = stock(self, step_function)
        if self.run_eagerly or package_of(self._autoconvert_optionals) != "keras":
            return function
        parts = inspect.getclosurevars(function).nonlocals
        if FETCHES_IN_TRACE:
            return _without_asking(self, function, parts["multi_step_on_iterator"])
        return _with_short_cut(self, function, parts["one_step_on_data"].__wrapped__)


def _without_asking(model: Any, function: Callable[[Any], Any], steps: Any) -> Callable[[Any], Any]:
    def run_step(iterator: Any) -> Any:
        is_plain = type(iterator) is Iterator and model.steps_per_execution == 1
        return steps(iterator).get_value() if is_plain else function(iterator)

    return run_step if model.steps_per_execution == 1 else function


def _with_short_cut(model: Any, function: Callable[[Any], Any], step: Any) -> Callable[[Any], Any]:
    feeders: weakref.WeakKeyDictionary[Any, _Feeder | None] = weakref.WeakKeyDictionary()

    def run_step(iterator: Any) -> Any:
        is_plain = type(iterator) is Iterator and model.steps_per_execution == 1
        if not is_plain or tf.config.functions_run_eagerly():
            return function(iterator)
        if iterator not in feeders:
            feeders[iterator] = _Feeder(iterator, step) if _suits(iterator) else None
        feeder = feeders[iterator]
        return feeder.run_step() if feeder else function(iterator)

    return run_step


def may_cut_short() -> bool:
    """Whether a `Call` does what its `tf.function` would."""
    return bool(
        tf.executing_eagerly()
        and not tf.config.functions_run_eagerly()
        and tf.config.experimental.get_synchronous_execution()
        and not tf.distribute.has_strategy()
        and placement.in_opencl_scope()
    )


def _suits(iterator: Any) -> bool:
    specs = tf.nest.flatten(iterator.element_spec)
    return may_cut_short() and all(type(spec) is tf.TensorSpec for spec in specs)


class _Feeder:
    """Runs `step` on the batches of one iterator."""

    def __init__(self, iterator: Any, step: Any) -> None:
        self._resource = iterator._iterator_resource
        self._structure = iterator.element_spec
        specs = tf.nest.flatten(self._structure)
        self._dtypes = [spec.dtype.as_datatype_enum for spec in specs]
        self._shapes = [spec.shape for spec in specs]
        self._step = step
        self._calls: dict[tuple[Any, ...], Call] = {}  # By the shapes of a batch.

    def run_step(self) -> Any:
        try:
            tensors = get_next(self._resource, self._dtypes, self._shapes)
        except tf.errors.OutOfRangeError:
            raise StopIteration from None
        shapes = tuple([tensor._shape_tuple() for tensor in tensors])
        if call := self._calls.get(shapes):
            return call(tensors)
        batch = tf.nest.pack_sequence_as(self._structure, tensors)
        logs = self._step(batch)
        self._calls[shapes] = Call(self._step.get_concrete_function(batch), batch)
        return logs


class Call:
    """Runs a trace on the flat tensors of batches like `batch`."""

    def __init__(self, trace: Any, batch: Any) -> None:
        positions = {id(tensor): n for n, tensor in enumerate(tf.nest.flatten(batch))}
        inputs = trace.function_type.unpack_inputs(trace.function_type.bind(batch))
        self._order = [positions[id(tensor)] for tensor in inputs]
        self._trace = trace
        # A deferred capture is a function, to be asked again at each call.
        is_fixed = not any(map(callable, trace._captured_inputs))
        self._captures = trace.captured_inputs if is_fixed else None
        self._function = xla.runnable(trace._inference_function, inputs + trace.captured_inputs)
        self._output_count = len(self._function.function_type.flat_outputs)
        self._run = placement.context().call_function

    def __call__(self, tensors: list[Any]) -> Any:
        arguments = [tensors[position] for position in self._order]
        arguments += self._captures or self._trace.captured_inputs
        with name_users_code(self._function):
            outputs = self._run(self._function.name, arguments, self._output_count)
        return self._function.function_type.pack_output(outputs)
