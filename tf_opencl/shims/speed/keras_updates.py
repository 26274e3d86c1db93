"""Keras traces the update of each weight op by op, which can take longer than tracing the model.

For every weight, Adam works out its step size anew and takes some 35 ops in all. Here the scalars
are computed once a step, and TensorFlow's own update ops stand for several of Keras's. The
formulas stay the same. `ResourceApplyAdam` would take 1 - beta in float32, and so is not used.

Other optimizers, users' subclasses, sparse gradients and all but float32 weights keep Keras's code.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_opencl.compatibility import known, private, replace
from tf_opencl.shims.speed import keras_tracing

_BACKEND = "keras.src.backend.tensorflow.optimizer:TFOptimizer"
# The methods that an update here stands for.
_DIGESTS = {
    "_distributed_tf_update_step": "deaddeb3",
    "assign": "b306181c",
    "assign_add": "d4f8fde1",
    "assign_sub": "2f28e9b6",
}
_STOCK = {name: known(f"{_BACKEND}.{name}", digest) for name, digest in _DIGESTS.items()}
known(f"{_BACKEND}._backend_update_step", "d9c2677a")
_SGD_STEP = known("keras.optimizers:SGD.update_step", "815efd7e", "306e3f50")
_ADAM_STEP = known("keras.optimizers:Adam.update_step", "5c68a245", "c8550fb4")
Optimizer = private(_BACKEND, "_backend_update_step", "_get_variable_index")
private("keras.optimizers:Adam", "_momentums", "_velocities")
ops = tf.raw_ops

# Takes a weight's handle, its position among the optimizer's weights, and its gradient.
Update = Callable[[tf.Tensor, int, tf.Tensor], None]


def install() -> None:
    stock = Optimizer._backend_update_step

    @replace(Optimizer, "_backend_update_step")
    def update_step(self: Any, grads: Any, trainable_variables: Any, learning_rate: Any) -> None:
        rule = _rule_of(self) if keras_tracing.is_tracing() else None
        if rule is None or getattr(learning_rate, "shape", ()) != ():
            stock(self, grads, trainable_variables, learning_rate)
            return
        update = rule(self, _scalar(learning_rate))
        # One op can't update a weight and its momentum on different devices.
        homes = {m.value.device for m in getattr(self, "momentums", ()) if m is not None}
        others = []
        for gradient, weight in zip(grads, trainable_variables, strict=True):
            variable = weight.value if isinstance(weight, keras.Variable) else weight
            if _is_plain(gradient, variable) and homes <= {variable.device}:
                update(variable.handle, self._get_variable_index(variable), gradient)
            else:
                others.append((gradient, weight))
        if others:
            stock(self, *zip(*others, strict=True), learning_rate)


def _rule_of(optimizer: Any) -> Callable[[Any, tf.Tensor], Update] | None:
    if type(optimizer) not in (keras.optimizers.SGD, keras.optimizers.Adam, keras.optimizers.AdamW):
        return None
    if any(_function_of(optimizer, name) is not method for name, method in _STOCK.items()):
        return None  # The user has patched it.
    step = _function_of(optimizer, "update_step")
    if step is _ADAM_STEP and not optimizer.amsgrad:
        return _adam
    return _sgd if step is _SGD_STEP else None


def _function_of(optimizer: Any, method: str) -> Any:
    return getattr(getattr(optimizer, method), "__func__", None)


def _is_plain(gradient: Any, variable: Any) -> bool:
    return bool(
        isinstance(gradient, tf.Tensor)
        and gradient.dtype == variable.dtype == tf.float32
        and gradient.shape == variable.shape
    )


def _scalar(value: Any) -> tf.Tensor:
    return keras.ops.cast(value, "float32")


def _read(handle: tf.Tensor) -> tf.Tensor:
    return ops.ReadVariableOp(resource=handle, dtype=tf.float32)


def _descend(handle: tf.Tensor, rate: tf.Tensor, direction: tf.Tensor) -> None:
    ops.ResourceApplyGradientDescent(var=handle, alpha=rate, delta=direction)


def _sgd(optimizer: Any, rate: tf.Tensor) -> Update:
    if optimizer.momentum == 0:
        return lambda weight, _, gradient: _descend(weight, rate, gradient)
    momentum = _scalar(optimizer.momentum)

    def update(weight: tf.Tensor, index: int, gradient: tf.Tensor) -> None:
        ops.ResourceApplyKerasMomentum(
            var=weight,
            accum=optimizer.momentums[index].value.handle,
            lr=rate,
            grad=gradient,
            momentum=momentum,
            use_nesterov=bool(optimizer.nesterov),
        )

    return update


def _adam(optimizer: Any, rate: tf.Tensor) -> Update:
    betas = optimizer.beta_1, optimizer.beta_2
    step = _scalar(optimizer.iterations + 1)
    debias_1, debias_2 = (1 - _scalar(beta) ** step for beta in betas)
    alpha = rate * tf.sqrt(debias_2) / debias_1
    share_1, share_2 = (_scalar(1 - beta) for beta in betas)
    epsilon = _scalar(optimizer.epsilon)

    def blend(average: Any, sample: tf.Tensor, share: tf.Tensor) -> tf.Tensor:
        handle = average.value.handle
        _descend(handle, share, ops.Sub(x=_read(handle), y=sample))
        return _read(handle)

    def update(weight: tf.Tensor, index: int, gradient: tf.Tensor) -> None:
        m = blend(optimizer._momentums[index], gradient, share_1)
        v = blend(optimizer._velocities[index], ops.Square(x=gradient), share_2)
        _descend(weight, alpha, ops.RealDiv(x=m, y=ops.AddV2(x=ops.Sqrt(x=v), y=epsilon)))

    return update
