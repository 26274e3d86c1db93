"""What the shims share that give an eager call of a composite function a shorter way."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_opencl import kernel_registry, placement
from tf_opencl.compatibility import missing, private

_could_record = private("tensorflow.python.eager.record:could_possibly_record")
_execute = private("tensorflow.python.eager.execute:quick_execute")


def are_plain(*tensors: Any) -> bool:
    """Whether they would meet an eager op on the device, of which nobody wants a gradient."""
    return (
        all(type(tensor) is tf.__internal__.EagerTensor for tensor in tensors)
        and tf.executing_eagerly()
        and not _could_record()
        and placement.in_opencl_scope()
    )


def try_op(op: str, inputs: list[Any], **attributes: Any) -> Any:
    """Runs an op of cc/plugin/own_ops.cc, whose T is the first input's type.

    None if it can't, so that stock code can give the result, or its own error.
    """
    if not _has_kernel(op, inputs[0].dtype):
        return None
    flat = ["T", inputs[0].dtype.as_datatype_enum]
    for name, value in attributes.items():
        flat += name, getattr(value, "as_datatype_enum", value)
    try:
        return _execute(op, 1, inputs, tuple(flat), placement.context())[0]
    except tf.errors.InvalidArgumentError:
        return None


def body_of(function: Callable[..., Any]) -> Any:
    """The cell in which a public function of TensorFlow's holds its own code.

    Changing that serves all of its names, and leaves it the same object for pickles and dispatch.
    """
    try:
        error_filter = inspect.unwrap(function, stop=lambda layer: "fn" in _cells_of(layer))
        return _cells_of(_cells_of(error_filter)["fn"].cell_contents)["dispatch_target"]
    except KeyError as error:
        raise missing(f"dispatch for {function.__name__}") from error


def _cells_of(function: Any) -> dict[str, Any]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


@functools.cache
def _has_kernel(op: str, dtype: tf.DType) -> bool:
    return kernel_registry.why_no_kernel(op, {"T": (dtype.name,)}) is None
