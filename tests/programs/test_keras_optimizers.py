"""`fit` with each optimizer, which is first built inside the traced step."""

import inspect

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import optimizers

from programs.keras_parts import TOKENS, dense, fit
from programs.stock import assert_as_stock

slow = pytest.mark.slow
NAMES = [
    name
    for name, found in inspect.getmembers(optimizers, inspect.isclass)
    if issubclass(found, optimizers.Optimizer)
    and name not in ("Optimizer", "LossScaleOptimizer", "MultiOptimizer")
]


class Halved(optimizers.Adam):
    def assign_sub(self, variable, value):
        super().assign_sub(variable, value / 2)


class Primed(optimizers.SGD):
    """Its `build` leaves an op in the first trace that must not run at each step."""

    def build(self, variables):
        super().build(variables)
        self.calls = self.add_variable((), name="calls")
        self.calls.assign(0)

    def update_step(self, gradient, variable, learning_rate):
        self.calls.assign_add(1)
        super().update_step(gradient, variable, learning_rate)


def patched():
    optimizer = optimizers.SGD(0.1)
    optimizer.assign_sub = optimizer.assign_add
    return optimizer


VARIANTS = {
    "nesterov": lambda: optimizers.SGD(0.1, 0.9, nesterov=True),
    "schedule": lambda: optimizers.Adam(optimizers.schedules.CosineDecay(0.1, 9), beta_2=0.9999),
    "patched": patched,
    "primed": Primed,
    "subclass": lambda: Halved(0.1),
    "momentum": lambda: optimizers.SGD(0.1, 0.9, weight_decay=0.1, clipvalue=0.1),
    "amsgrad": lambda: optimizers.Adam(0.1, amsgrad=True),
    "accumulation": lambda: optimizers.AdamW(0.1, gradient_accumulation_steps=2, clipnorm=0.1),
    "average": lambda: optimizers.Adam(0.1, use_ema=True, ema_overwrite_frequency=5),
    "adagrad": lambda: optimizers.Adagrad(0.1),
    "adadelta": lambda: optimizers.Adadelta(1.0),
    "rmsprop": lambda: optimizers.RMSprop(0.01),
    "rmsprop with momentum": lambda: optimizers.RMSprop(0.01, momentum=0.5),
    "centred": lambda: optimizers.RMSprop(0.01, centered=True),
    "global norm": lambda: optimizers.RMSprop(0.01, momentum=0.5, global_clipnorm=0.1),
}
QUICK = ("nesterov", "schedule", "patched", "adagrad")


def with_defaults(name):
    model = dense()
    model.compile(getattr(optimizers, name)(), "mse", metrics=["mae"])
    return fit(model)


def with_sparse_and_dense_gradients(variant):
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Embedding(6, 2), keras.layers.Flatten(), keras.layers.Dense(2)]
    model = keras.Sequential(layers)
    model.compile(VARIANTS[variant](), "mse")
    return fit(model, TOKENS)


def with_momentum_on_another_device():
    model, optimizer = dense(), optimizers.SGD(0.1, 0.9)
    optimizer.build(model.trainable_weights)
    with tf.device("/CPU:0"):
        optimizer.momentums[0] = keras.Variable("zeros", optimizer.momentums[0].shape)
    model.compile(optimizer, "mse")
    return fit(model)


def with_nothing_to_divide_by():
    table = keras.Variable("ones", (4, 2))
    optimizer = optimizers.Adagrad(0.1, initial_accumulator_value=0, epsilon=0)
    gradient = tf.IndexedSlices(tf.ones((1, 2)), tf.constant([2], tf.int64), tf.constant([4, 2]))
    optimizer.apply([gradient], [table])
    return table.numpy()


def after_diverging(variant, later_ids):
    """A step meets NaN, and the user puts the weights back and goes on with the spoilt slots."""
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.layers.Embedding(6, 2), keras.layers.Flatten()])
    model.compile(VARIANTS[variant](), "mse")
    ids, targets = np.array([[4], [0], [2], [5], [3], [1]]), np.ones((6, 2), np.float32)
    states = [fit(model, ids, targets, batch_size=3, epochs=1)]
    weights, spoilt = model.get_weights(), targets.copy()
    spoilt[0, 1] = np.nan
    states.append(fit(model, ids[:3], spoilt[:3], epochs=1))
    model.set_weights(weights)
    later = np.int32([*later_ids])[:, None]
    states.append(fit(model, later, np.arange(2.0 * len(later)).reshape(-1, 2), epochs=2))
    return states


@pytest.mark.parametrize(
    ("variant", "later_ids"),
    [
        ("adagrad", "531"),
        *(
            pytest.param(variant, ids, marks=slow)
            for variant in (
                "adagrad",
                "adadelta",
                "rmsprop",
                "rmsprop with momentum",
                "global norm",
            )
            # Keras treats repeated ids in two ways, by the number of rows that it then lists.
            for ids in ("315", "551", "5531", "554")
        ),
    ],
)
def test_sparse_updates_once_a_slot_holds_nan(variant, later_ids):
    _, (table, *_) = assert_as_stock(after_diverging, variant, later_ids)[-1]
    assert np.isnan(table[4, 1])  # No later batch has this row.


def test_rows_without_a_gradient_still_divide_zero_by_zero():
    assert np.isnan(assert_as_stock(with_nothing_to_divide_by)[0]).all()


@slow
@pytest.mark.parametrize("name", NAMES)
def test_each_optimizer(name):
    assert_as_stock(with_defaults, name, atol=1e-5)


@pytest.mark.parametrize(
    "variant", [pytest.param(name, marks=() if name in QUICK else slow) for name in VARIANTS]
)
def test_options_and_subclasses(variant):
    assert_as_stock(with_sparse_and_dense_gradients, variant, atol=1e-5)


@slow
def test_slots_on_another_device():
    assert_as_stock(with_momentum_on_another_device, atol=1e-5)
