"""Stateful generators keep giving the CPU's numbers from one call to the next."""

import numpy as np
import pytest
import tensorflow as tf
from parity.compare import assert_close
from parity.device import DEVICE, REFERENCE, assert_on_device, strictly_on

DRAWS = {
    "uniform": lambda size: tf.random.uniform([size], seed=1),
    "integers": lambda size: tf.random.uniform([size], maxval=size, dtype=tf.int64, seed=1),
    "categorical": lambda size: tf.random.categorical(tf.zeros([1, 9]), size, seed=1),
    "gamma": lambda size: tf.raw_ops.RandomGamma(shape=[size], alpha=2.0, seed=1),
    "poisson": lambda size: tf.random.poisson([size], [2.0, 30.0], seed=1),
    "shuffle": lambda size: tf.random.shuffle(tf.range(size, dtype=tf.float32), seed=1),
}


@pytest.fixture(autouse=True)
def _forget_the_global_seed():
    yield
    tf.random.set_seed(None)


def assert_matches_cpu(draw_all):
    results = {}
    for device in (REFERENCE, DEVICE):
        tf.random.set_seed(5)
        with strictly_on(device):
            results[device] = draw_all()
    for got, want in zip(results[DEVICE], results[REFERENCE], strict=True):
        assert_on_device(got)
        assert_close(got.numpy(), want.numpy())


@pytest.mark.parametrize("name", DRAWS)
def test_an_op_continues_its_stream_across_shapes(name):
    assert_matches_cpu(lambda: [DRAWS[name](size) for size in (5, 5, 18, 5)])


def test_a_generator_continues_its_stream_in_and_out_of_functions():
    def draw_all():
        generator = tf.random.Generator.from_seed(5)
        twice = tf.function(lambda: [generator.normal([7]), generator.normal([7])])
        draws = [generator.normal([7]), *twice(), *twice()]
        return [*draws, generator.split(2)[1].normal([7]), generator.state.read_value()]

    assert_matches_cpu(draw_all)


def test_normal_numbers_near_zero_are_the_cpus():
    """There the angle's last bit shows."""
    with strictly_on(REFERENCE):
        want = tf.random.stateless_normal([200_000], [1, 2])
    with strictly_on(DEVICE):
        got = tf.random.stateless_normal([200_000], [1, 2])
    np.testing.assert_allclose(got, want, rtol=1e-6, atol=2e-7)


def test_unseeded_ops_differ():
    with strictly_on(DEVICE):
        first, second = (tf.function(lambda: tf.random.uniform([8]))() for _ in range(2))
    assert not np.array_equal(first, second)
