"""Pooling. Whole numbers give windows with ties."""

import numpy as np
import tensorflow as tf

from ..rows import Row, awkward, data, distinct, integers, normal
from ..windows import channels_first, window

IMAGE, POOLED = (2, 7, 6, 3), (2, 4, 3, 3)
VOLUME, POOLED_VOLUME = (1, 4, 5, 3, 2), (1, 2, 5, 2, 2)
OVERLAPPING = window([2, 2], ksize=[3, 3])
OVERLAPPING_3D = window([2, 1, 2], ksize=[3, 2, 2])
AS_INPUTS = OVERLAPPING["ksize"], OVERLAPPING["strides"]
NCHW = {"ksize": [1, 1, 2, 3], "strides": [1, 1, 2, 1], "padding": "SAME", "data_format": "NCHW"}
FLOAT32, FLOAT64 = (tf.float32,), (tf.float64,)

# Inputs and outputs that belong together, as the gradient ops need them.
TIED = np.random.default_rng(0).integers(0, 4, IMAGE)
TIED_VOLUME = np.random.default_rng(0).integers(0, 4, VOLUME)


def pooled(x, ksize, strides, padding):
    assert padding == "SAME"
    sizes = np.array(x.shape)
    total = np.maximum((sizes - 1) // strides * strides + ksize - sizes, 0)
    padded = np.pad(x, np.stack([total // 2, total - total // 2], axis=1), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, ksize)
    windows = windows[tuple(slice(None, None, stride) for stride in strides)]
    return data(windows.max(axis=tuple(range(x.ndim, 2 * x.ndim))))


PAIR = data(TIED), pooled(TIED, **OVERLAPPING)
PAIR_3D = data(TIED_VOLUME), pooled(TIED_VOLUME, **OVERLAPPING_3D)
ARGMAX = integers(*POOLED, high=np.prod(IMAGE[1:]))


def gather_at_argmax(x, grad, argmax, **attrs):
    batch = len(x)
    flat = tf.gather(tf.reshape(grad, (batch, -1)), tf.reshape(argmax, (batch, -1)), batch_dims=1)
    return tf.reshape(flat, argmax.shape)


def raw(op):
    return lambda x, **attrs: op(**{"value" if "avg" in op.__name__ else "input": x}, **attrs)


def shared_rows(op):
    return [
        Row(op, integers(*IMAGE, high=4), diff=2, **OVERLAPPING),
        Row(op, normal(2, 5, 6, 4), **window([2, 2], "VALID", ksize=[2, 2])),
        Row(op, normal(1, 8, 7, 2), slow=True, **window([3, 4], ksize=[2, 1])),
        Row(op, normal(1, 9, 10, 2), slow=True, **window([1, 1], "VALID", ksize=[9, 9])),
        Row(op, normal(0, 5, 6, 4), diff=0, **OVERLAPPING),
        Row(
            op,
            normal(2, 3, 5, 4),
            reference=channels_first(raw(getattr(tf.raw_ops, op))),
            only=FLOAT32,
            slow=True,
            **NCHW,
        ),
        Row(op, normal(7, 6, 3), error=True, **OVERLAPPING),
        Row(op, normal(*IMAGE), error=True, **OVERLAPPING | {"ksize": [2, 1, 1, 1]}),
        Row(op, normal(*IMAGE), error=True, **OVERLAPPING | {"ksize": [1, 0, 1, 1]}),
        Row(op, normal(1, 1, 1, 1), error=True, **window([1, 1], "VALID", ksize=[3, 3])),
    ]


def explicit(paddings, **options):
    attrs = window([2, 2], "EXPLICIT", ksize=[3, 3])
    return Row("MaxPool", normal(*IMAGE), explicit_paddings=paddings, **attrs, **options)


ROWS = [
    *shared_rows("AvgPool"),
    Row("AvgPoolGrad", IMAGE, normal(*POOLED), **OVERLAPPING),
    Row("AvgPoolGrad", IMAGE[1:], normal(*POOLED), error=True, only=FLOAT64, **OVERLAPPING),
    Row("AvgPool3D", normal(*VOLUME), **OVERLAPPING_3D),
    Row("AvgPool3DGrad", VOLUME, normal(*POOLED_VOLUME), **OVERLAPPING_3D),
    *shared_rows("MaxPool"),
    Row("MaxPool", awkward(*IMAGE), only=FLOAT32 + FLOAT64, **OVERLAPPING),
    Row("MaxPool", data(np.full(IMAGE, -np.inf)), only=FLOAT32, **OVERLAPPING),
    Row(
        "MaxPool", normal(*IMAGE), diff=0, ksize=[1, 1, 1, 3], strides=[1, 1, 1, 3], padding="SAME"
    ),
    Row("MaxPool", normal(*IMAGE), error=True, **window([1, 1]), ksize=[1, 1, 1, 3]),
    explicit([0, 0, 2, 0, 1, 2, 0, 0], slow=True),
    explicit([0, 0, 3, 0, 1, 2, 0, 0], error=True),
    # No window reaches the last of this padding.
    Row(
        "MaxPool",
        normal(1, 3, 3, 1),
        ksize=[1, 2, 2, 1],
        strides=[1, 2, 2, 1],
        padding="EXPLICIT",
        explicit_paddings=[0, 0, 0, 1, 0, 2, 0, 0],
        error=True,
    ),
    Row("MaxPoolV2", integers(*IMAGE, high=4), *AS_INPUTS, padding="SAME"),
    Row("MaxPoolV2", normal(*IMAGE), [1, 2, 2], [1, 1, 1, 1], padding="SAME", error=True),
    Row("MaxPoolGrad", *PAIR, normal(*POOLED), diff=0, **OVERLAPPING),
    Row("MaxPoolGrad", normal(*IMAGE), normal(*POOLED), normal(*POOLED), diff=0, **OVERLAPPING),
    Row("MaxPoolGrad", *PAIR, normal(*IMAGE), error=True, **OVERLAPPING),
    Row("MaxPoolGradV2", *PAIR, normal(*POOLED), *AS_INPUTS, padding="SAME", diff=0),
    Row("MaxPoolGradGrad", *PAIR, normal(*IMAGE), diff=0, **OVERLAPPING),
    Row("MaxPoolGradGrad", *PAIR, normal(*POOLED), error=True, **OVERLAPPING),
    Row("MaxPoolGradGradV2", *PAIR, normal(*IMAGE), *AS_INPUTS, padding="SAME", diff=0),
    Row("MaxPool3D", distinct(*VOLUME), **OVERLAPPING_3D),
    Row("MaxPool3DGrad", *PAIR_3D, normal(*POOLED_VOLUME), diff=0, **OVERLAPPING_3D),
    Row("MaxPool3DGradGrad", *PAIR_3D, normal(*VOLUME), diff=0, **OVERLAPPING_3D),
    Row("MaxPoolWithArgmax", integers(*IMAGE, high=4), diff=0, **OVERLAPPING),
    Row("MaxPoolWithArgmax", awkward(*IMAGE), include_batch_in_index=True, diff=0, **OVERLAPPING),
    Row("MaxPoolWithArgmax", normal(2, 7, 6, 0), error=True, **OVERLAPPING),
    Row("MaxPoolGradWithArgmax", normal(*IMAGE), normal(*POOLED), ARGMAX, **OVERLAPPING),
    Row(
        "MaxPoolGradGradWithArgmax",
        normal(*IMAGE),
        normal(*IMAGE),
        ARGMAX,
        reference=gather_at_argmax,
        **OVERLAPPING,
    ),
]
