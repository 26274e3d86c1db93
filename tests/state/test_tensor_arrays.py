"""TensorFlow 1's tensor arrays, and the loops and gradients that are built on them."""

import numpy as np
import pytest
import tensorflow as tf

from .sessions import assert_as_on_the_cpu, errors_of, v1

ops = tf.raw_ops
VALUES = np.arange(12).reshape(4, 3)
RARER_TYPES = ["bfloat16", "float64", "complex64", "complex128", "int8", "int16", "int64", "uint8"]


def fed(dtype="float32"):
    return v1.placeholder_with_default(
        tf.cast(VALUES, dtype) if dtype == "bfloat16" else VALUES.astype(dtype), None
    )


def array_of(dtype, size, **options):
    array = tf.TensorArray(dtype, size, clear_after_read=False, **options)
    assert array.handle.op.type == "TensorArrayV3"
    return array


@pytest.mark.parametrize("dtype", ["float32", "float16", "int32", "bool", *RARER_TYPES])
def test_every_op(dtype):
    def program(session):
        x = fed(dtype)
        gaps = array_of(dtype, 6, element_shape=[3]).scatter([5, 0, 2, 3], x)
        grown = array_of(dtype, 0, dynamic_size=True).write(2, x).write(0, x)
        pieces = array_of(dtype, 3, infer_shape=False).split(x, [1, 0, 3])
        empty = array_of(dtype, 0, element_shape=[2, 3])
        results = [gaps.stack(), gaps.gather([3, 1]), gaps.read(4), grown.size(), grown.read(2)]
        return session.run(
            [*results, pieces.concat(), pieces.read(2), empty.stack(), empty.concat()]
        )

    assert_as_on_the_cpu(program)


def test_gradients_add_up():
    def program(session):
        x = fed()
        rows = array_of(tf.float32, 4).unstack(x)
        pieces = array_of(tf.float32, 2, infer_shape=False).split(x, [1, 3])
        y = rows.read(1) * rows.read(1) + rows.gather([1, 3])[1] + pieces.concat() ** 2
        return session.run(tf.gradients(y * pieces.read(0), x))

    assert_as_on_the_cpu(program)


def test_a_gradient_with_leading_axes():
    def program(session):
        rows = array_of(tf.float32, 4).unstack(fed())
        handle, flow = ops.TensorArrayGradWithShape(
            handle=rows.handle, flow_in=rows.flow, shape_to_prepend=[2], source="test"
        )
        return session.run(
            ops.TensorArrayReadV3(handle=handle, index=1, flow_in=flow, dtype="float")
        )

    assert_as_on_the_cpu(program)


def test_gradients_through_nested_loops():
    def program(session):
        x = tf.ensure_shape(fed() / 12, [4, 3])
        w = v1.Variable(np.eye(3, dtype="float32") + 0.25, use_resource=False)
        states = tf.scan(lambda h, row: tf.tanh(h[None] @ w)[0] + tf.map_fn(tf.sin, row), x)
        session.run(w.initializer)
        return session.run([states, tf.gradients(states**2, [x, w])])

    assert_as_on_the_cpu(program)


def read_after_closing(array):
    array = array.write(0, 1.0)
    with tf.control_dependencies([array.flow]), tf.control_dependencies([array.close()]):
        return array.read(0)


def read_twice(_):
    array = tf.TensorArray(tf.float32, 1).write(0, 1.0)
    with tf.control_dependencies([array.read(0)]):
        return array.read(0)


MISTAKES = {
    "read beyond the end": lambda a: a.read(2),
    "read without a shape": lambda a: a.read(0),
    "write beyond the end": lambda a: a.write(2, 1.0).flow,
    "write twice": lambda a: a.write(0, 1.0).write(0, 2.0).flow,
    "another type": lambda a: ops.TensorArrayWriteV3(
        handle=a.handle, index=0, value=1, flow_in=0.0
    ),
    "stack unlike shapes": lambda a: a.write(0, [1.0]).write(1, [1.0, 2.0]).stack(),
    "concat unlike rows": lambda a: a.write(0, [[1.0]]).write(1, [[1.0, 2.0]]).concat(),
    "concat scalars": lambda a: a.write(0, 1.0).write(1, 2.0).concat(),
    "gather nothing without a shape": lambda a: a.gather(np.zeros(0, "int32")),
    "scatter too few": lambda a: a.scatter([0], fed()).flow,
    "split unevenly": lambda a: a.split(fed(), [1, 1]).flow,
    "split too often": lambda a: a.split(fed(), [1, 1, 2]).flow,
    "closed": read_after_closing,
    "cleared": read_twice,
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_raises_the_cpus_error(name):
    got, want = errors_of(
        lambda s: s.run(MISTAKES[name](array_of("float32", 2, infer_shape=False)))
    )
    assert type(got) is type(want)
