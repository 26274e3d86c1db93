"""What the Keras programs share. Like a user's, their models are built no further than need be."""

import keras
import numpy as np

RNG = np.random.default_rng(0)
X = RNG.standard_normal((14, 4), np.float32)  # Batches of four leave a short one.
Y = np.tanh(X[:, :2] - X[:, 2:])
TOKENS = RNG.integers(6, size=(14, 3))


def dense(model_class=keras.Sequential, *more):
    keras.utils.set_random_seed(0)
    layers = keras.layers
    return model_class([keras.Input([4]), layers.Dense(3, "tanh"), *more, layers.Dense(2)])


def fit(model, x=X, y=Y, **options):
    """Returns the history, and the state of the model and its optimizer."""
    options = {"batch_size": 4, "epochs": 3, "shuffle": False, "verbose": 0, **options}
    history = model.fit(x, y, **options).history
    return dict(history), [
        variable.numpy() for variable in model.weights + model.optimizer.variables
    ]
