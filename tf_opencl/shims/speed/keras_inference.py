"""`tf.function` takes longer to find the trace for a batch than a GPU takes to predict from it.

It hashes the type of every weight several times. Here the batch's own types lead straight to the
trace that they led to before, and the step is traced as `keras_tracing.py` traces that of `fit`.
"""

import functools
from typing import Any

import numpy as np
import tensorflow as tf

from tf_opencl import placement
from tf_opencl.compatibility import known, private, replace
from tf_opencl.shims.speed import keras_step, keras_tracing

Model = private("keras:Model", "make_predict_function")
known("keras:Model.make_predict_function", "d197cabd", "18b4657c")
Function = private("tensorflow.python.eager.def_function:Function")
is_recorded = private("tensorflow.python.eager.record:could_possibly_record")
_MOST_CALLS = 256


def install() -> None:
    stock = Model.make_predict_function

    @replace(Model, "make_predict_function")
    def make_predict_function(self: Any, force: bool = False) -> Any:
        if (kept := stock(self, force)) is None and not self.run_eagerly:
            step = keras_tracing.hastened(self, vars(self)["predict_function"].python_function)
            self.predict_function = _ShortCut(step)
        return kept


class _ShortCut(Function):  # type: ignore[misc, valid-type]
    """A `tf.function` of one argument."""

    def __init__(self, step: Any) -> None:
        super().__init__(step, step.__name__, reduce_retracing=True)
        functools.update_wrapper(self, step, updated=())
        self._calls: dict[tuple[Any, ...], keras_step.Call] = {}

    def __call__(self, data: Any) -> Any:
        leaves = tf.nest.flatten(data)
        if not (all(map(_is_plain, leaves)) and keras_step.may_cut_short()) or is_recorded():
            return super().__call__(data)
        with tf.device("/CPU:0"):  # From there the step uploads them with less ado.
            tensors = [tf.constant(x) if type(x) is np.ndarray else x for x in leaves]
        types = tf.nest.pack_sequence_as(data, [(x.dtype.name, x._shape_tuple()) for x in tensors])
        key = repr(types), placement.context().device_name
        if call := self._calls.get(key):
            return call(tensors)
        batch = tf.nest.pack_sequence_as(data, tensors)
        outputs = super().__call__(batch)
        # One tensor in two places would hide which of them the trace takes first.
        if len(self._calls) < _MOST_CALLS and len({*map(id, tensors)}) == len(tensors):
            self._calls[key] = keras_step.Call(self.get_concrete_function(batch), batch)
        return outputs


def _is_plain(leaf: Any) -> bool:
    is_array = type(leaf) is np.ndarray and leaf.dtype.kind in "biuf"
    return is_array or type(leaf) is tf.__internal__.EagerTensor
