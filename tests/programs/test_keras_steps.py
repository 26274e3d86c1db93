"""Steps, layers and metrics of the user's own, whose first trace may differ from the later ones."""

import random

import keras
import numpy as np
import pytest
import tensorflow as tf

from programs.keras_parts import X, Y, dense, fit
from programs.stock import assert_as_stock

slow = pytest.mark.slow


def a_step_that_builds_its_optimizer():
    class Model(keras.Sequential):
        def train_step(self, data):
            if not self.optimizer.built:
                self.optimizer.build(self.trainable_variables)
                self.optimizer.iterations.assign(0)
            return super().train_step(data)

    model = dense(Model)
    model.compile(keras.optimizers.Adam(0.1), "mse")
    return fit(model)


def a_layer_with_a_flag():
    class Counter(keras.layers.Layer):
        def build(self, shape):
            self.calls = self.add_weight((), "zeros", trainable=False)
            self.is_ready = False

        def call(self, x, training=False):
            if training and not self.is_ready:
                self.calls.assign(0.0)
                self.is_ready = True
            if training:
                self.calls.assign_add(1.0)
            return x

    model = dense(keras.Sequential, Counter())
    model.compile("sgd", "mse")
    return fit(model)


def a_loss_that_draws_in_python():
    model = dense()
    model.compile("sgd", lambda y, guess: (y - guess) ** 2 * random.random())
    return fit(model), random.random()


def an_activation_that_counts_its_traces():
    traces = []

    def activation(x):
        traces.append(x.shape)
        return x / len(traces)

    model = dense(keras.Sequential, keras.layers.Activation(activation))
    model.compile("sgd", "mse")
    return fit(model), model.evaluate(X, Y, verbose=0), len(traces)


def a_metric_that_builds_late():
    class Steps(keras.metrics.Mean):
        def update_state(self, y, guess, sample_weight=None):
            if not hasattr(self, "seen"):
                self.seen = self.add_variable((), "zeros")
                self.seen.assign(100.0)
            super().update_state(self.seen.assign_add(1.0))

    model = dense()
    model.compile("sgd", "mse", metrics=[Steps(name="steps"), keras.metrics.R2Score()])
    return fit(model)


def two_optimizers():
    class Game(keras.Model):
        def __init__(self):
            super().__init__()
            self.maker, self.judge = keras.layers.Dense(2), keras.layers.Dense(1)
            self.rival = keras.optimizers.Adam(0.05, 0.5)
            self.seeds = keras.random.SeedGenerator(1)

        def train_step(self, data):
            x, y = data
            with tf.GradientTape(persistent=True) as tape:
                made = self.maker(x + keras.random.normal(tf.shape(x), seed=self.seeds))
                fooled = tf.reduce_mean(tf.nn.softplus(-self.judge(made)))
                judged = tf.reduce_mean(tf.nn.softplus(-self.judge(y))) - fooled
            for optimizer, loss, layer in (
                (self.optimizer, fooled, self.maker),
                (self.rival, judged, self.judge),
            ):
                optimizer.apply(tape.gradient(loss, layer.weights), layer.weights)
            return {"fooled": fooled, "parts": {"judged": judged, "rows": tf.shape(x)[0]}}

    keras.utils.set_random_seed(0)
    model = Game()
    model.compile(keras.optimizers.SGD(0.1, 0.9))
    return fit(model)


def a_step_that_keys_on_constants():
    class Model(keras.Sequential):
        def train_step(self, data):
            first, second = tf.constant(1), tf.constant(1)
            weights = {first.ref(): 2.0, second.ref(): 3.0}
            ones = tf.get_static_value(tf.ones([400, 400]))
            return {**super().train_step(data), "found": weights[first.ref()] + ones.sum()}

    model, seen = dense(Model), []
    model.compile("sgd", "mse")
    note = lambda batch, logs: seen.append(logs["found"])
    return fit(model, callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=note)]), seen


def a_loop_of_the_users_own():
    model, optimizer = dense(), keras.optimizers.LossScaleOptimizer(keras.optimizers.Adam(0.1))

    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(x, training=True) - y) ** 2)
            scaled = optimizer.scale_loss(loss)
        optimizer.apply(tape.gradient(scaled, model.weights), model.weights)
        return loss

    return [step(X, Y) for _ in range(4)], model.get_weights()


def single_batches_between_fits():
    model = dense(keras.Sequential, keras.layers.Dropout(0.3), keras.layers.BatchNormalization())
    model.compile("adam", "mse", metrics=["mae"])
    first = model.train_on_batch(X, Y), model.test_on_batch(X, Y), fit(model)
    model.layers[0].trainable = False
    model.compile("rmsprop", "mae")
    return first, fit(model, validation_split=0.25, sample_weight=np.arange(14.0))


def several_steps_in_one_execution():
    model = dense()
    model.compile("adam", "mse", steps_per_execution=3)
    return fit(model), model.predict(X, batch_size=4, verbose=0)


def an_eager_fit():
    model = dense()
    model.compile("adam", "mse", run_eagerly=True)
    return fit(model, epochs=2)


def a_generator_of_uneven_batches():
    batches = ((X[:rows], Y[:rows]) for _ in range(9) for rows in (3, 5, 7))
    model = dense()
    model.compile("sgd", "mse")
    return fit(model, batches, None, batch_size=None, steps_per_epoch=4)


@pytest.mark.parametrize(
    "program",
    [
        a_step_that_builds_its_optimizer,
        a_layer_with_a_flag,
        a_step_that_keys_on_constants,
        *(
            pytest.param(program, marks=slow)
            for program in (
                a_loss_that_draws_in_python,
                an_activation_that_counts_its_traces,
                a_metric_that_builds_late,
                two_optimizers,
                a_loop_of_the_users_own,
                single_batches_between_fits,
                several_steps_in_one_execution,
                an_eager_fit,
                a_generator_of_uneven_batches,
            )
        ),
    ],
)
def test_as_stock(program):
    assert_as_stock(program, atol=1e-5)
