"""Constants are shared only where no program can tell."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import auto_control_deps_utils, dtypes

from tf_opencl.shims.speed import graph_building


def traced(body):
    def function():
        with graph_building.thrifty():
            return body()

    return tf.function(function, autograph=False)()


def test_fit_shares_integers():
    shared = []

    class Layer(keras.layers.Layer):
        def call(self, x, training=False):
            if training:
                shared.append(tf.convert_to_tensor([1, 2]) is tf.convert_to_tensor([1, 2]))
            return x

    model = keras.Sequential([keras.Input([1]), Layer(), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.train_on_batch(np.ones((2, 1)), np.ones((2, 1)))
    assert set(shared) == {True}


def test_unequal_constants_stay_apart():
    cases = [
        *[(1, None), (True, None), (1.0, None), (1, tf.int64), (1, tf.float32), ([1], None)],
        *[([True], None), ([], None), ([], tf.int32), (np.array(1), None), (np.array([[1]]), None)],
        ([np.int64(1)], None),
    ]

    def constants():
        return [tf.convert_to_tensor(*case) for case in cases * 2]

    for ours, stock in zip(traced(constants), tf.function(constants)(), strict=True):
        np.testing.assert_array_equal(ours, stock, strict=True)


def test_a_watched_constant_has_its_own_gradient():
    def body():
        x = tf.convert_to_tensor(3, tf.float32)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = x * 3
        return tape.gradient(y, x)

    assert traced(body) == 3


def test_scopes_reach_their_constants():
    def body():
        first = tf.convert_to_tensor(1)
        with tf.control_dependencies([tf.no_op()]):
            assert tf.convert_to_tensor(1).op.control_inputs
        with tf.device("/CPU:0"):
            assert "CPU" in tf.convert_to_tensor(1).device
        assert tf.convert_to_tensor(1) is first
        return tf.cond(first > 0, lambda: tf.convert_to_tensor(1), lambda: tf.convert_to_tensor(2))

    assert traced(body) == 1


def test_types_are_spelled_only_for_an_error(monkeypatch):
    with tf.Graph().as_default():
        x = tf.constant(1.0)
        with pytest.raises(TypeError, match="not in list of allowed values: bfloat16"):
            tf.raw_ops.Sqrt(x=tf.constant(1))
        seen, as_dtype = [], dtypes.as_dtype
        monkeypatch.setattr(dtypes, "as_dtype", lambda x: seen.append(x) or as_dtype(x))
        tf.raw_ops.Sqrt(x=x)
    monkeypatch.undo()
    assert tf.bfloat16.as_datatype_enum not in seen


def test_only_ops_with_resources_are_searched(monkeypatch):
    search = auto_control_deps_utils.get_read_write_resource_inputs
    with tf.Graph().as_default():
        handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[])
        value = tf.constant(1.0) + 1
        assignment = tf.raw_ops.AssignVariableOp(resource=handle, value=value)
    assert [len(found) for found in search(assignment)] == [0, 1]
    monkeypatch.delattr(tf.Operation, "get_attr")
    assert [len(found) for found in search(value.op)] == [0, 0]
