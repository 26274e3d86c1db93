"""The vocabulary of the tables: a Row, and generators for its arguments.

    Row("Sum", normal(3, 4, 5), [0, 2], keep_dims=True)

Arguments come in the order of the op's inputs, and take the dtype of their input. Each is a
generator, a plain value (a constant in graphs, and never differentiated), or a list of these
for an input that is a list. Keywords are the op's attributes, or the options of Row.
"""

import dataclasses
import functools
from collections.abc import Callable

import ml_dtypes
import numpy as np
import tensorflow as tf

HALVES = (tf.float16, tf.bfloat16)
FULL_FLOATS = (tf.float32, tf.float64)
FLOATS = HALVES + FULL_FLOATS
COMPLEXES = (tf.complex64, tf.complex128)
SIGNED = (tf.int8, tf.int16, tf.int32, tf.int64)
UNSIGNED = (tf.uint8, tf.uint16, tf.uint32, tf.uint64)
INTEGERS = SIGNED + UNSIGNED
REALS = FLOATS + INTEGERS
NUMBERS = REALS + COMPLEXES
ALL_TYPES = (*NUMBERS, tf.bool)

BEFORE_2_23 = tf.__version__.startswith("2.22.")


class Row:
    """One call of a raw op, checked in the dtypes for which the device has a kernel.

    only: dtypes to which the op's main type attribute is limited. Any type attribute can be
        limited by name, to one dtype or a tuple of them, as in `Tidx=tf.int64`.
    diff: the order up to which gradients are compared, if the op has any.
    tol: a factor on the dtype's tolerance; 0 asks for equality.
    error: the CPU rejects this call, and the device must raise the same class.
    fn: called as fn(*inputs, **attributes) in place of the op, on both devices.
    reference: the same for the CPU alone. It may return arrays; gradients then need diff=0.
    post: maps the outputs, as arrays, to what is compared. Gradients are not compared.
    launches: False if the op needs no kernel, as when it only relabels its input.
    combinations: with --slow, try every combination of dtypes, not just every dtype.
    slow: run only with --slow.
    """

    def __init__(
        self,
        op,
        *args,
        only=ALL_TYPES,
        diff=1,
        tol=1,
        error=False,
        fn=None,
        reference=None,
        post=None,
        launches=True,
        combinations=False,
        slow=False,
        **attrs,
    ):
        self.op = op
        self.args = args
        self.attrs = attrs
        self.only = only
        self.diff = 0 if post or error else diff
        self.tol = tol
        self.error = error
        self.fn = fn
        self.reference = reference
        self.post = post
        self.launches = launches
        self.combinations = combinations
        self.slow = slow


@dataclasses.dataclass(frozen=True)
class Generator:
    """Makes one argument. `draw(rng, dtype)` returns an array, which is then cast to `dtype`."""

    draw: Callable
    dtype: tf.DType | None = None  # Overrides the dtype of the op's input.
    is_variable: bool = False
    shape: tuple = ()
    with_shape: Callable | None = None  # Makes the same kind of values in another shape.


def _reshapable(make):
    @functools.wraps(make)
    def wrapper(*shape, **options):
        with_shape = functools.partial(wrapper, **options)
        return dataclasses.replace(make(*shape, **options), shape=shape, with_shape=with_shape)

    return wrapper


def generated(draw, dtype=None):
    """Whatever `draw(rng, dtype)` returns, given a NumPy generator and a tf.DType."""
    return Generator(draw, dtype)


def data(values, dtype=None):
    """Fixed values that, unlike plain ones, are fed at run time and differentiated."""
    return Generator(lambda rng, dtype: np.asarray(values), dtype)


def variable(initial):
    """The handle of a variable. Its value after the op counts as one more output."""
    return dataclasses.replace(initial, is_variable=True)


def _with_imaginary_part(draw_part, dtype):
    return draw_part() + 1j * draw_part() if dtype.is_complex else draw_part()


@_reshapable
def normal(*shape, scale=1.0, dtype=None):
    """Ordinary values of any dtype: Gaussian floats, integers up to 9, or bools."""

    def draw(rng, dtype):
        if dtype.is_bool:
            return rng.random(shape) < 0.5
        if dtype.is_integer:
            return rng.integers(0 if dtype.is_unsigned else -9, 10, shape)
        return _with_imaginary_part(lambda: scale * rng.standard_normal(shape), dtype)

    return Generator(draw, dtype)


@_reshapable
def uniform(*shape, low=0.0, high=1.0, dtype=None):
    return Generator(
        lambda rng, dtype: _with_imaginary_part(lambda: rng.uniform(low, high, shape), dtype), dtype
    )


@_reshapable
def integers(*shape, low=0, high, dtype=None):
    """Whole numbers in [low, high), such as indices or values with ties."""
    return Generator(lambda rng, dtype: rng.integers(low, high, shape), dtype)


@_reshapable
def positive(*shape, dtype=None):
    """Floats in [0.5, 2), or integers from 1 to 5."""
    whole, real = integers(*shape, low=1, high=6), uniform(*shape, low=0.5, high=2)
    return Generator(
        lambda rng, dtype: (whole if dtype.is_integer else real).draw(rng, dtype), dtype
    )


@_reshapable
def distinct(*shape, dtype=None):
    """Shuffled values without ties, as far as the dtype has that many."""

    def draw(rng, dtype):
        size = int(np.prod(shape))
        ranks = rng.permutation(size).reshape(shape)
        return ranks if dtype.is_integer else (ranks - size // 2) / 16

    return Generator(draw, dtype)


def awkward_values(dtype):
    """Zeros, halves, extremes, infinities and NaN. No subnormals: the CPU flushes them."""
    if dtype.is_bool:
        return np.array([False, True])
    if dtype.is_integer:
        values = [0, 1, 2, 7, dtype.max - 1, dtype.max]
        values += [] if dtype.is_unsigned else [-1, -2, -7, dtype.min + 1, dtype.min]
        return np.array(values, dtype.as_numpy_dtype)
    largest = float(ml_dtypes.finfo(dtype.real_dtype.as_numpy_dtype).max)
    sizes = np.array([0, 1e-3, 0.5, 1, 1.5, 2.5, 3, 100, largest, np.inf])
    return np.concatenate([sizes, -sizes, [np.nan]])


@_reshapable
def awkward(*shape, dtype=None):
    """Awkward values in random order; all of them if the shape has room for 21."""

    def draw(rng, dtype):
        values = np.resize(rng.permutation(awkward_values(dtype)), int(np.prod(shape)))
        return rng.permutation(values).reshape(shape)

    return Generator(draw, dtype)
