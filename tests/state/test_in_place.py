"""An op that writes into its input changes that tensor, and not a copy of it."""

import numpy as np
import pytest
import tensorflow as tf

from .sessions import DEVICES, assert_as_on_the_cpu, v1

ops = tf.raw_ops
ROWS = np.arange(1, 7).reshape(3, 2)


@pytest.mark.parametrize("dtype", ["float32", "float16", "complex128", "int32", "uint8", "bool"])
def test_parallel_stack(dtype):
    stack = tf.function(lambda x: [tf.parallel_stack([x[2], x[0], x[1]])[::-1] for _ in range(2)])
    for x in (ROWS.astype(dtype), (ROWS * 7 % 5).astype(dtype)):
        for got in stack(x):
            np.testing.assert_array_equal(got, x[[1, 0, 2]], strict=True)


def test_parallel_stack_in_a_session():
    def program(session):
        x = v1.placeholder(tf.float32, [3, 2])
        return session.run(tf.parallel_stack([x, x * 2, tf.ones([3, 2])]) + 1, {x: ROWS})

    assert_as_on_the_cpu(program)


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "graph"])
@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("op", [ops.InplaceUpdate, ops.InplaceAdd, ops.InplaceSub])
def test_the_result_is_the_input_and_a_deep_copy_is_not(op, dtype, wrap):
    def update(original):
        x = ops.DeepCopy(x=original)
        y = op(x=x, i=[2], v=original[:1] * 10)
        with tf.control_dependencies([y]):
            return original + 1, x + 1, y

    results = []
    for device in DEVICES:
        with tf.device(device):
            results.append(wrap(update)(tf.identity(ROWS.astype(dtype))))
    np.testing.assert_array_equal(*results)
    np.testing.assert_array_equal(results[0][0], ROWS + 1)
    np.testing.assert_array_equal(results[0][1], results[0][2] + 1)


def test_rows_may_come_from_the_tensor_itself():
    x = tf.identity(ROWS.astype("float32"))
    np.testing.assert_array_equal(ops.InplaceUpdate(x=x, i=[1, 2, 0], v=x), ROWS[[2, 0, 1]])
