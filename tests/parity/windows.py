"""Attributes of the sliding-window ops, and references for what the CPU's kernels lack."""

import itertools

import numpy as np
import tensorflow as tf


def channels_first(function):
    """Runs a channels-last `function` on channels-first images and attributes."""

    def reference(x, *others, data_format, **attrs):
        order = [0, *range(2, x.shape.rank), 1]
        for name in attrs.keys() & {"ksize", "strides", "dilations", "explicit_paddings"}:
            attrs[name] = np.reshape(attrs[name], (len(order), -1))[order].ravel().tolist()
        y = function(tf.transpose(x, order), *others, **attrs)
        first, *rest = tf.nest.flatten(y)
        return tf.transpose(first, np.argsort(order)), *rest

    return reference


def convolution(x, weights, strides, padding, dilations=None, explicit_paddings=None, groups=None):
    """A grouped convolution from its definition: one small product for each tap."""
    *taps, depth, features = weights.shape
    groups = groups or x.shape[-1] // depth
    dilations = (dilations or [1] * x.shape.rank)[1:-1]
    strides = strides[1:-1]
    spans = (np.array(taps) - 1) * dilations + 1
    pads = np.reshape(explicit_paddings or [0, 0] * x.shape.rank, (-1, 2))
    if padding == "SAME":
        sizes = np.array(x.shape[1:-1])
        total = np.maximum((sizes - 1) // strides * strides + spans - sizes, 0)
        pads[1:-1] = np.stack([total // 2, total - total // 2], axis=1)
    x = tf.pad(x, pads)
    starts = np.array(x.shape[1:-1]) - spans + 1
    y = 0
    for tap in itertools.product(*map(range, taps)):
        offsets = np.multiply(tap, dilations)
        seen = x[(slice(None), *map(slice, offsets, offsets + starts, strides))]
        by_group = tf.reshape(seen, (-1, groups, depth))
        y += tf.einsum("pgc,cgf->pgf", by_group, tf.reshape(weights[tap], (depth, groups, -1)))
    return tf.reshape(y, (*seen.shape[:-1], features))


def depthwise_convolution(x, weights, **attrs):
    return convolution(x, tf.reshape(weights, (*weights.shape[:-2], 1, -1)), **attrs)


def window(strides, padding="SAME", **lists):
    """Attributes from their spatial entries."""
    lists["strides"] = strides
    return {"padding": padding, **{name: [1, *entries, 1] for name, entries in lists.items()}}
