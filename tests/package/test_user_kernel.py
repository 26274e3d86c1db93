"""`tf_opencl.kernel()`."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf_opencl
from tf_opencl import _native

MODES = pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "function"])
X = np.arange(-5, 7, dtype=np.float32).reshape(3, 4)

twice = tf_opencl.kernel("y[i] = 2 * x[i];", inputs=["x"], outputs=["y"])
row_sums = tf_opencl.kernel(
    "for (long j = 0; j < width; ++j) y[i] += x[i * width + j];", ["x"], ["y"], sizes=["width"]
)


@MODES
@pytest.mark.parametrize("dtype", [tf.float32, tf.float16, tf.int32, tf.complex64])
def test_element_wise(wrap, dtype):
    x = tf.cast(X, dtype)
    y = wrap(lambda x: twice(x + 1) - 1)(x)
    assert y.dtype == dtype
    np.testing.assert_array_equal(y, 2 * X + 1)


def test_scalars_and_empty_tensors():
    assert twice(3.0) == 6 and twice(tf.zeros((0, 2))).shape == (0, 2)


def test_new_shapes_need_no_new_program():
    @tf.function(input_signature=[tf.TensorSpec((None, None))])
    def sums(x):
        y = row_sums(x, shape=tf.shape(x)[:1], width=tf.shape(x)[1])
        assert y.shape.rank == 1
        return y

    def programs():
        return sum(_native.counters()[key] for key in ("programs_compiled", "programs_loaded"))

    np.testing.assert_array_equal(sums(X), X.sum(1))
    before = programs()
    np.testing.assert_array_equal(sums(X.T), X.sum(0))
    assert programs() == before


@MODES
def test_several_outputs_a_header_and_no_inputs(wrap):
    count = tf_opencl.kernel(
        "squares[i] = square(i); odd[i] = i % 2;",
        inputs=[],
        outputs=["squares", "odd"],
        header="T square(T x) { return x * x; }",
    )
    squares, odd = wrap(lambda: count(shape=[[5], [4]], dtype=[tf.int64, tf.bool], items=4))()
    assert squares.numpy().tolist() == [0, 1, 4, 9, 0]
    assert odd.numpy().tolist() == [False, True, False, True]


@MODES
def test_gradients_are_custom_or_an_error(wrap):
    def gradient(function):
        x = tf.constant(X)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return tape.gradient(y, x)

    @tf.custom_gradient
    def paired(x):
        return twice(x), twice

    np.testing.assert_array_equal(wrap(lambda: gradient(paired))(), np.full_like(X, 2))
    # AutoGraph changes the class of the LookupError.
    with pytest.raises(Exception, match="gradient registry has no entry for: OpenclRoutine"):
        wrap(lambda: gradient(twice))()


@MODES
def test_a_compile_error_shows_the_users_line(wrap):
    broken = tf_opencl.kernel("T a = x[i];\ny[i] = a + oops;", ["x"], ["y"], name="broken")
    with pytest.raises(ValueError, match=r"broken, line 2: y\[i\] = a \+ oops;"):
        wrap(lambda: broken(X))()


def test_bad_arguments():
    for names in (["a b"], ["i"], ["y"]):
        with pytest.raises(ValueError, match=names[0]):
            tf_opencl.kernel("", names, ["y"])
    with pytest.raises(TypeError, match="width"):
        row_sums(X)
    with pytest.raises(TypeError, match="integers"):
        row_sums(X, width=1.5)
    with pytest.raises(TypeError, match="string"):
        twice(["a"])
    for options in ({"shape": [-1]}, {"items": -1}):
        with pytest.raises(tf.errors.InvalidArgumentError, match="negative"):
            twice(X, **options)


def test_a_model_exported_by_the_first_release():
    """Its kernel sums the squares of each row, and the model adds 1."""
    model = tf.saved_model.load(Path(__file__).with_name("exported-kernel-1"))
    np.testing.assert_array_equal(model.f(X), np.square(X).sum(1) + 1)
