"""TensorFlow's Python takes half a millisecond over each op that it traces, some of it in vain.

Within `thrifty()`, equal integer constants are one op: axes and shapes are a fifth of a training
step's graph, and TensorFlow merges them only after it has traced, placed and copied them. Integers
have no gradients, so no tape can tell. Each `tf.constant(value)` stays a tensor of its own, since a
program may use it as a key.

In any graph, two of TensorFlow's checks return early where nothing can come of them.
"""

import contextlib
import contextvars
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tf_opencl.compatibility import known, private, replace

_FRAMEWORK = "tensorflow.python.framework"
# An op takes more from these scopes of a graph than its name.
_SCOPES = (
    *("_attr_scope_map", "_colocation_stack", "_control_dependencies_stack"),
    *("_control_flow_context", "_device_function_stack"),
)
_MOST_ELEMENTS = 16

ops = private(f"{_FRAMEWORK}.ops", "_create_graph_constant")
op_def_library = private(f"{_FRAMEWORK}.op_def_library", "_SatisfiesTypeConstraint")
dependencies = private(f"{_FRAMEWORK}.auto_control_deps_utils", "get_read_write_resource_inputs")
known(f"{_FRAMEWORK}.ops:_create_graph_constant", "dc7391d0")
known(f"{_FRAMEWORK}.op_def_library:_SatisfiesTypeConstraint", "03f5bfbb")
known(f"{_FRAMEWORK}.auto_control_deps_utils:get_read_write_resource_inputs", "6c89ef11")
IdentitySet = private("tensorflow.python.util.object_identity:ObjectIdentitySet")
private(f"{_FRAMEWORK}.ops:Graph", *_SCOPES)

_constants: contextvars.ContextVar[dict[Hashable, tf.Tensor] | None] = contextvars.ContextVar(
    "constants", default=None
)


@contextlib.contextmanager
def thrifty() -> Iterator[None]:
    token = _constants.set({})
    try:
        yield
    finally:
        _constants.reset(token)


def install() -> None:
    _share_integers()
    _spell_types_only_for_errors()
    _skip_ops_without_resources()


def _share_integers() -> None:
    stock = ops._create_graph_constant

    @replace(ops, "_create_graph_constant")
    def create(
        value: Any, dtype: Any, shape: Any, name: Any, verify_shape: bool, allow_broadcast: bool
    ) -> Any:
        flags = verify_shape, allow_broadcast
        made = _constants.get()
        may_share = shape is None and name != "Const"  # The default name of `tf.constant`.
        if made is None or not may_share or (integers := _integers_in(value)) is None:
            return stock(value, dtype, shape, name, *flags)
        graph = ops.get_default_graph()
        if any(getattr(graph, scope) for scope in _SCOPES):
            return stock(value, dtype, shape, name, *flags)
        key = graph, integers, str(dtype)
        if (constant := made.get(key)) is None:
            constant = stock(value, dtype, shape, name, *flags)
            if constant.dtype.is_integer:
                made[key] = constant
        return constant


def _integers_in(value: Any) -> Hashable | None:
    """Stands for a value that is a few integers."""
    if type(value) is int:
        return value
    if type(value) in (list, tuple) and len(value) <= _MOST_ELEMENTS:
        types = tuple(map(type, value))
        return (types, tuple(value)) if {*types} <= {int, np.int32, np.int64} else None
    if type(value) is np.ndarray and value.dtype.kind == "i" and value.size <= _MOST_ELEMENTS:
        return value.dtype.str, value.shape, value.tobytes()
    return None


def _spell_types_only_for_errors() -> None:
    stock = op_def_library._SatisfiesTypeConstraint

    @replace(op_def_library, "_SatisfiesTypeConstraint")
    def check(dtype: Any, attr_def: Any, param_name: str) -> None:
        if getattr(dtype, "as_datatype_enum", dtype) not in attr_def.allowed_values.list.type:
            stock(dtype, attr_def, param_name)


def _skip_ops_without_resources() -> None:
    stock = dependencies.get_read_write_resource_inputs

    @replace(dependencies, "get_read_write_resource_inputs")
    def resources_of(op: Any) -> Any:
        if any(tensor.dtype == tf.resource for tensor in op.inputs):
            return stock(op)
        return IdentitySet(), IdentitySet()
