"""A GPU's sigmoid takes no true division, and is as accurate as one that does."""

import numpy as np
import processes
import tensorflow as tf
from parity.device import DEVICE, strictly_on


def check_sigmoid():
    x = np.linspace(-85, 20, 20000, dtype=np.float32)
    extremes = np.array([0, 30, np.inf, -200, -np.inf, np.nan], np.float32)
    with strictly_on(DEVICE):
        np.testing.assert_allclose(tf.sigmoid(x), 1 / (1 + np.exp(-np.float64(x))), rtol=1e-6)
        np.testing.assert_array_equal(tf.sigmoid(extremes), [0.5, 1, 1, 0, 0, np.nan])


def test_the_form_for_gpus():
    processes.run(check_sigmoid, TF_OPENCL_DEVICE_CLASS="gpu")
