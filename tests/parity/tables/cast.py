"""Conversions between dtypes, by value and by bits."""

import numpy as np
import tensorflow as tf

from ..rows import (
    COMPLEXES,
    FLOATS,
    INTEGERS,
    Row,
    awkward,
    data,
    generated,
    normal,
    uniform,
)

CONTINUOUS = FLOATS + COMPLEXES
# Bytes that read as no NaN or subnormal number in any dtype.
BYTES = generated(
    lambda rng, dtype: rng.integers(8, 120, (3, 16), np.uint8).view(dtype.as_numpy_dtype)
)


def bitcast(input, type):
    """Shapes the last axis as the pair of dtypes needs."""
    if type.size > input.dtype.size:
        input = tf.reshape(input, [3, -1, type.size // input.dtype.size])
    return tf.raw_ops.Bitcast(input=input, type=type)


ROWS = [
    Row("Cast", normal(3, 7), DstT=tf.float16, tol=0, launches=False),
    Row("Cast", uniform(3, 7, high=100), tol=0, launches=False, combinations=True),
    Row("Cast", awkward(21), SrcT=INTEGERS, DstT=tf.float32, tol=0),
    Row("Cast", awkward(21), SrcT=tf.int64, DstT=(tf.int8, tf.uint16, tf.int32, tf.uint64)),
    Row("Cast", awkward(21), SrcT=tf.float32, DstT=(tf.bfloat16, tf.float16, tf.bool), tol=0),
    Row("Cast", normal(3, 7, scale=40), SrcT=FLOATS, DstT=tf.int64),
    Row("Cast", data([1j, 1, 0]), SrcT=COMPLEXES, DstT=tf.bool),
    Row("Cast", normal(3, 7), SrcT=tf.float32, DstT=tf.bfloat16, Truncate=True, tol=0),
    Row(
        "Cast",
        normal(3, 7),
        SrcT=CONTINUOUS,
        DstT=FLOATS,  # Truncating to complex64, the CPU drops the whole fraction.
        Truncate=True,
        tol=0,
        launches=False,
        combinations=True,
        slow=True,
    ),
    Row("Bitcast", awkward(3, 7), T=tf.float32, type=tf.uint32, launches=False),
    Row("Bitcast", normal(3, 7), T=tf.float32, type=tf.uint8, launches=False),
    Row("Bitcast", normal(3, 4), T=tf.int16, type=tf.int64, launches=False),
    Row("Bitcast", BYTES, fn=bitcast, diff=0, tol=0, launches=False, combinations=True, slow=True),
    Row("Bitcast", normal(3, 3), T=tf.int16, type=tf.int64, error=True),
]
