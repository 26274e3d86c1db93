"""`fit` under each dtype policy, and a loss scale that falls and rises."""

import keras
import numpy as np
import pytest

from programs.keras_parts import X, dense, fit
from programs.stock import assert_as_stock

slow = pytest.mark.slow
# A few units in the last place of the type that computes.
TOLERANCES = {"float64": 1e-6, "float32": 1e-5, "float16": 1e-2, "bfloat16": 6e-2}


def under(policy):
    keras.config.set_dtype_policy(policy)
    model = dense(keras.Sequential, keras.layers.BatchNormalization())
    model.compile(keras.optimizers.SGD(0.05), "mse", metrics=["mae"])
    history, state = fit(model)
    return history, [np.float64(value) for value in state]


def scales_of(optimizer, steps_per_execution=1):
    """The targets are large, so the first steps overflow."""
    keras.config.set_dtype_policy("mixed_float16")
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input([4]), keras.layers.Dense(4)])
    model.compile(optimizer, "mse", steps_per_execution=steps_per_execution)
    scales = []
    note = lambda *_, **__: scales.append(int(model.optimizer.dynamic_scale))
    watch = keras.callbacks.LambdaCallback(on_train_batch_end=note)
    history, _ = fit(model, X, X * 10, epochs=8, callbacks=[watch])
    return history["loss"], scales


def with_the_default_scale():
    return scales_of(keras.optimizers.SGD(0.1))


def with_a_scale_that_grows(steps_per_execution):
    optimizer = keras.optimizers.LossScaleOptimizer(keras.optimizers.Adam(0.1), 2.0**8, 2)
    return scales_of(optimizer, steps_per_execution)


@slow
@pytest.mark.parametrize("policy", [*TOLERANCES, "mixed_float16", "mixed_bfloat16"])
def test_each_policy(policy):
    tolerance = TOLERANCES[policy.removeprefix("mixed_")]
    assert_as_stock(under, policy, rtol=tolerance, atol=tolerance)


def test_the_default_scale_falls_until_the_model_trains():
    losses, scales = assert_as_stock(with_the_default_scale, rtol=1e-2)
    assert scales[-1] < scales[0] and losses[-1] < losses[0] / 2


@slow
@pytest.mark.parametrize("steps_per_execution", [1, 2])
def test_a_scale_that_rises_and_falls(steps_per_execution):
    _, scales = assert_as_stock(with_a_scale_that_grows, steps_per_execution, rtol=1e-2)
    assert min(np.diff(scales)) < 0 < max(np.diff(scales))
