"""`RandomCrop` inside a model takes the crops that it takes without the package."""

import keras
import numpy as np
import pytest

from programs.keras_parts import Y, fit
from programs.stock import assert_as_stock


def with_crops(shape, crop, options):
    keras.utils.set_random_seed(0)
    layers = keras.layers
    body = [layers.Dense(shape[-1]), layers.RandomCrop(*crop, **options), layers.Flatten()]
    model = keras.Sequential([keras.Input(shape), *body, layers.Dense(2)])
    model.compile("sgd", "mse")
    x = np.random.default_rng(0).standard_normal((len(Y), *shape), np.float32)
    return fit(model, x)


@pytest.mark.parametrize(
    ("shape", "crop", "options"),
    [
        ((6, 5, 2), (3, 4), {}),
        pytest.param((2, 6, 5), (3, 2), {"data_format": "channels_first"}, marks=pytest.mark.slow),
        pytest.param((6, 5, 2), (3, 4), {"dtype": "float64"}, marks=pytest.mark.slow),
        pytest.param((6, 5, 2), (3, 5), {}, marks=pytest.mark.slow),
    ],
)
def test_crops(shape, crop, options):
    assert_as_stock(with_crops, shape, crop, options, atol=1e-5)
