"""Times every op that has a kernel of our own, against the least time that the device allows.

That roofline is the longest of three times, each from a rate measured here: to move the op's
arguments and results once, to do its multiplications, and to dispatch a tiny op.
"""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tf_opencl import _native, kernel_registry
from tf_opencl.benchmarks import recipes
from tf_opencl.benchmarks.ops import seconds_each
from tf_opencl.benchmarks.recipes import Recipe
from tf_opencl.profiling import profile

_FAVOURITES = tf.float32, tf.int64, tf.complex64, tf.bool


@dataclass(frozen=True)
class Roofline:
    bytes_per_second: float
    flops: float
    dispatch_seconds: float

    def seconds(self, moved: int, flops: float) -> float:
        return max(moved / self.bytes_per_second, flops / self.flops, self.dispatch_seconds)


def own_ops() -> list[str]:
    ops = _native.ops().items()
    return [name for name, op in ops if hasattr(tf.raw_ops, name) and not op.in_clusters_only]


class Sweep:
    """Runs on the device of the current scope."""

    def __init__(self, full_size: bool, budget: float) -> None:
        self._scale, self._budget = 64 if full_size else 1, budget
        self._recipes = recipes.recipes(self._scale)
        side = 4096 if full_size else 512
        square, long, tiny = (_random(s, tf.float32) for s in ((side,) * 2, (4 * side**2,), (1,)))
        self.roofline = Roofline(
            2 * _bytes(long) / self._seconds(lambda: tf.raw_ops.Neg(x=long)),
            2 * side**3 / self._seconds(lambda: tf.raw_ops.MatMul(a=square, b=square)),
            self._seconds(lambda: tf.raw_ops.Neg(x=tiny)),
        )

    def measure(self, op: str) -> dict[str, Any]:
        """Gives the op's times, or "skipped" or "error" with the reason."""
        definition = kernel_registry.op_definition(op)
        if any(argument.is_ref for argument in definition.input_arg):
            return {"skipped": "reference variables can't be used eagerly"}
        if (recipe := self._recipe_for(definition)) is None:
            return {"skipped": "no recipe"}
        variables: list[tf.Variable] = []
        try:
            arguments = _arguments(definition, recipe, variables)
            run = functools.partial(getattr(tf.raw_ops, op), **arguments)
            tensors = tf.nest.flatten([arguments, run(), variables, variables])
            seconds = self._seconds(run)
            with profile() as recorded:
                run()
        except (tf.errors.OpError, TypeError, ValueError) as error:
            return {"error": " ".join(str(error).split())}
        least = self.roofline.seconds(sum(map(_bytes, tensors)), recipe.flops)
        largest = max(tensors, key=_bytes)
        return {
            "shape": list(largest.shape) if _bytes(largest) else [],
            "seconds": seconds,
            "device_seconds": recorded.device_seconds,
            "launches": recorded.launches,
            "share": least / seconds,
        }

    def _recipe_for(self, definition: Any) -> Recipe | None:
        named = (r for r in self._recipes if re.fullmatch(r.pattern, definition.name))
        is_uniform = {argument.type_attr for argument in definition.input_arg} == {"T"}
        is_plain = is_uniform and len(definition.input_arg) <= 3
        return next(named, recipes.elementwise(self._scale) if is_plain else None)

    def _seconds(self, run: Callable[[], object]) -> float:
        return seconds_each(run, tf.test.experimental.sync_devices, self._budget)


def _arguments(definition: Any, recipe: Recipe, variables: list[tf.Variable]) -> dict[str, Any]:
    """Adds the variables that it makes to `variables`."""
    given, inputs = recipe.arguments, definition.input_arg
    inferred = {argument.type_attr for argument in inputs}
    attributes = {attribute.name: attribute for attribute in definition.attr}
    arguments = {name: given[name] for name in attributes if name in given and name not in inferred}
    on_host = _native.ops()[definition.name].host_arguments
    # Python has other names for some inputs.
    parameters = inspect.signature(getattr(tf.raw_ops, definition.name)).parameters
    for argument, parameter in zip(inputs, parameters, strict=False):
        if argument.type == tf.resource:
            initial = given.get("resource", recipe.rest)
            dtype = tf.float32 if isinstance(initial, tuple) else tf.int64
            variables.append(tf.Variable(_tensor(initial, dtype)))
            arguments[parameter] = variables[-1].handle
            continue
        value = given.get(argument.name, recipe.rest)
        parts = value if argument.number_attr else [value]
        dtype = argument.type or _dtype(attributes[argument.type_attr], parts[0])
        if argument.name in on_host:
            with tf.device("/CPU:0"):
                tensors = [_tensor(part, tf.as_dtype(dtype)) for part in parts]
        else:
            tensors = [_tensor(part, tf.as_dtype(dtype)) for part in parts]
        arguments[parameter] = tensors if argument.number_attr else tensors[0]
    return arguments


def _dtype(attribute: Any, value: Any) -> Any:
    allowed = attribute.allowed_values.list.type
    is_whole = not isinstance(value, tuple) and np.asarray(value).dtype.kind == "i"
    favourites = (tf.int64, *_FAVOURITES) if is_whole else _FAVOURITES
    suitable = (dtype for dtype in favourites if not allowed or dtype.as_datatype_enum in allowed)
    return next(suitable, None) or allowed[0]


def _tensor(value: Any, dtype: tf.DType) -> Any:
    if callable(value):
        return value()
    if isinstance(value, tuple):
        return _random(value, dtype)
    return tf.identity(np.asarray(value, dtype.as_numpy_dtype))


def _random(shape: tuple[int, ...], dtype: tf.DType) -> Any:
    """Within every function's domain, or nearly."""
    x = tf.random.uniform(shape, 0.1, 0.9)
    return x > 0.5 if dtype.is_bool else tf.cast(x * 10 if dtype.is_integer else x, dtype)


def _bytes(value: Any) -> int:
    is_tensor = isinstance(value, tf.Tensor | tf.Variable) and value.dtype.is_numpy_compatible
    return int(value.shape.num_elements() * value.dtype.size) if is_tensor else 0
