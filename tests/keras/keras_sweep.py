"""Runs the same Keras code on the CPU and on the device, and compares.

This folder is not a package, because one named `keras` would hide the real one.
"""

import contextlib
import inspect

import keras
import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, REFERENCE, assert_on_device

import tf_opencl


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def uniform(*shape, high=1, seed=0):
    return high * np.random.default_rng([seed, *shape]).random(shape, np.float32)


def integers(*shape, high, seed=0):
    return np.random.default_rng([seed, *shape]).integers(0, high, shape)


def public_classes(module, base):
    """By their own names, so that an alias counts once."""
    members = inspect.getmembers(module, inspect.isclass)
    return {member.__name__: member for _, member in members if issubclass(member, base)}


def names(table, quick):
    """Test parameters, all of them slow but for those in `quick`."""
    assert set(quick) <= set(table)
    return [pytest.param(name, marks=[] if name in quick else pytest.mark.slow) for name in table]


def forward_and_backward(function, inputs, weights=()):
    """The outputs, and the gradients for the weights and the float inputs, from one graph."""

    @tf.function(autograph=False)
    def step(inputs):
        sources = [x for x in tf.nest.flatten(inputs) if x.dtype.is_floating]
        sources += [weight.value for weight in weights]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            outputs = tf.nest.flatten(function(inputs))
        targets = [y for y in outputs if y.dtype.is_floating]
        if not (sources and targets):
            return outputs
        gradients = tape.gradient(targets, sources, [_cotangent(y) for y in targets])
        return outputs + [tf.convert_to_tensor(g) for g in gradients if g is not None]

    return step(tf.nest.map_structure(tf.identity, inputs))


def _cotangent(y):
    return tf.reshape(tf.sin(tf.range(1, tf.size(y) + 1, dtype=y.dtype)), tf.shape(y))


@contextlib.contextmanager
def _fresh_on(device):
    tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    keras.utils.set_random_seed(1)
    try:
        with tf.device(device):
            yield
    finally:
        tf.random.set_seed(None)
        tf.config.experimental.enable_tensor_float_32_execution(tf32)


def assert_matches_cpu(run, tolerance=1e-4, floor=1e-2):
    """`run()` builds all that it needs, and returns tensors.

    The tolerance is relative to each tensor's largest element. A tensor that is zero but for
    rounding has no such scale, so the scale is at least `floor` times that of all tensors.
    """
    with _fresh_on(REFERENCE):
        want = [np.asarray(tensor) for tensor in run()]
    with _fresh_on(DEVICE), tf_opencl.fallbacks() as fallbacks:
        got = run()
    assert not [str(fallback) for fallback in fallbacks if "float" in fallback.types]

    scales = [np.abs(array[np.isfinite(array)], dtype=float).max(initial=0) for array in want]
    assert max(scales) > 0, "there is nothing to compare"
    for i, (tensor, array, scale) in enumerate(zip(got, want, scales, strict=True)):
        assert (tensor.shape, tensor.dtype) == (array.shape, array.dtype)
        if tensor.dtype.is_floating:
            assert_on_device(tensor)
            limit = tolerance * max(scale, floor * max(scales))
            np.testing.assert_allclose(tensor, array, rtol=0, atol=limit, err_msg=f"result {i}")
        else:
            np.testing.assert_array_equal(tensor, array, err_msg=f"result {i}")


def values_of(variables):
    return [tf.convert_to_tensor(variable.value) for variable in variables]
