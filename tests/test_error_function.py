"""The device's own float32 erf and erfc keep their relative accuracy, far into the tails."""

import math

import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, strictly_on


@pytest.mark.parametrize("name", ["erf", "erfc"])
def test_relative_error(name):
    sizes = np.concatenate([np.linspace(0, 9, 20001), np.geomspace(1e-30, 1, 300)])
    x = np.concatenate([sizes, -sizes]).astype(np.float32)
    with strictly_on(DEVICE):
        got = getattr(tf.math, name)(x).numpy()
    np.testing.assert_allclose(got, [getattr(math, name)(value) for value in x], rtol=1e-6)
