"""`predict` keeps each batch's output where it was made, and joins them all there.

The device would run out of memory for a data set that the host holds easily. Here the outputs stay
on it only up to a small share of its memory, which spares most calls a wait after each batch. Later
ones go to the host at once, and the host joins them.
"""

import contextvars
from typing import Any

import tensorflow as tf

from tf_opencl import _native, placement
from tf_opencl.compatibility import replace

_SHARE_OF_MEMORY = 1 / 64
_SMALLEST_BLOCK = 256
_FUNCTION = "predict_function"


class _Prediction:
    """One call of `predict`, and meanwhile the stand-in for its model's `predict_function`."""

    def __init__(self, model: Any) -> None:
        self.model = model
        limits = (_native.memory_stats(n)["bytes_limit"] for n in placement.visible_indices())
        self._bytes_left = min(limits, default=0) * _SHARE_OF_MEMORY

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        outputs = vars(self.model)[_FUNCTION](*arguments, **options)
        tensors = filter(_is_on_device, tf.nest.flatten(outputs, expand_composites=True))
        self._bytes_left -= sum(map(_bytes_of, tensors))
        if self._bytes_left >= 0:
            return outputs
        with tf.device("/CPU:0"):
            return tf.nest.map_structure(_to_host, outputs, expand_composites=True)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self.model)[_FUNCTION], name)


_current: contextvars.ContextVar[_Prediction | None] = contextvars.ContextVar(
    "prediction", default=None
)


class _PredictFunction:
    """The attribute as the model has set it, except to a thread that is inside `predict`."""

    def __get__(self, model: Any, owner: Any = None) -> Any:
        if model is None:
            return self
        if _FUNCTION not in vars(model):
            raise AttributeError(_FUNCTION)
        function, prediction = vars(model)[_FUNCTION], _current.get()
        is_predicting = prediction is not None and prediction.model is model
        return prediction if is_predicting and function is not None else function

    def __set__(self, model: Any, function: Any) -> None:
        if not isinstance(function, _Prediction):
            vars(model)[_FUNCTION] = function

    def __delete__(self, model: Any) -> None:
        if _current.get() is None:  # tf_keras deletes an attribute before it sets it again.
            vars(model).pop(_FUNCTION, None)


def install(model_class: Any, trainer: Any) -> None:
    """`trainer` is the module whose `potentially_ragged_concat` joins the outputs."""
    stock, stock_concat = model_class.predict, trainer.potentially_ragged_concat
    setattr(model_class, _FUNCTION, _PredictFunction())

    @replace(model_class, "predict")
    def predict(self: Any, *arguments: Any, **options: Any) -> Any:
        token = _current.set(_Prediction(self))
        try:
            return stock(self, *arguments, **options)
        finally:
            _current.reset(token)

    @replace(trainer, "potentially_ragged_concat")
    def concat(tensors: Any) -> Any:
        if not tf.executing_eagerly():
            return stock_concat(tensors)
        with tf.device("/CPU:0"):
            return stock_concat(tensors)


def _is_on_device(value: Any) -> bool:
    return isinstance(value, tf.Tensor) and placement.DEVICE_TYPE in value.device


def _bytes_of(tensor: tf.Tensor) -> int:
    return int(max(_SMALLEST_BLOCK, tensor.shape.num_elements() * tensor.dtype.size))


def _to_host(value: Any) -> Any:
    return tf.identity(value) if _is_on_device(value) else value
