"""TensorFlow Probability, with stateless seeds."""

import importlib

import numpy as np
import pytest
import tensorflow as tf
from programs.stock import assert_as_stock

from libraries.installed import marks_for

pytestmark = marks_for("tensorflow_probability", "tf_keras")

SEED = (1, 2)


def a_gaussian_process():
    tfp = importlib.import_module("tensorflow_probability")
    points, scale = np.linspace(0, 4, 6, dtype="float32")[:, None], tf.Variable(0.7)
    with tf.GradientTape() as tape:
        kernel = tfp.math.psd_kernels.ExponentiatedQuadratic(length_scale=scale)
        process = tfp.distributions.GaussianProcess(kernel, points, observation_noise_variance=0.1)
        likelihood = process.log_prob(np.sin(points[:, 0]))
    return likelihood, tape.gradient(likelihood, scale), process.sample(seed=SEED)


def hamiltonian_monte_carlo():
    tfp = importlib.import_module("tensorflow_probability")
    target = tfp.distributions.MultivariateNormalDiag([1.0, -1.0], [1.0, 2.0])
    kernel = tfp.mcmc.HamiltonianMonteCarlo(target.log_prob, 0.5, 3)
    chain = lambda: tfp.mcmc.sample_chain(8, tf.zeros(2), kernel=kernel, trace_fn=None, seed=SEED)
    return tf.function(chain, autograph=False)()


@pytest.mark.parametrize("program", [a_gaussian_process, hamiltonian_monte_carlo])
def test_as_stock(program):
    assert_as_stock(program, atol=1e-4)
