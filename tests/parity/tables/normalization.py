"""Batch normalisation and local response normalisation."""

import numpy as np
import tensorflow as tf

from ..rows import Row, generated, normal, positive

IMAGE = (2, 3, 4, 5)
LRN = {"depth_radius": 2, "bias": 1.5, "alpha": 0.3, "beta": 0.75}


def forward(version, image=None, channels=5, **options):
    """The op's outputs but for the spaces that it reserves, whose contents are its own affair."""
    op = f"FusedBatchNorm{version}"

    def run(x, scale, offset, mean, variance, **attrs):
        inputs = {"x": x, "scale": scale, "offset": offset, "mean": mean, "variance": variance}
        y, *statistics = getattr(tf.raw_ops, op)(**inputs, **attrs)[:3]
        return y, *map(tf.stop_gradient, statistics)

    vectors = normal(channels), normal(channels), normal(channels), positive(channels)
    return Row(op, image or normal(*IMAGE), *vectors, fn=run, **options)


def backward(version, **options):
    inputs = [normal(*IMAGE), normal(*IMAGE), normal(5), normal(5), positive(5)]
    if version == "V3":
        inputs.append([])
    return Row(f"FusedBatchNormGrad{version}", *inputs, post=lambda *y: y[:3], **options)


ROWS = [
    forward("V3"),
    forward("V3", is_training=False),
    forward("V3", exponential_avg_factor=0.25, epsilon=0.01, diff=0),
    forward("V3", diff=2, only=(tf.float32,), slow=True),
    forward("V3", channels=3, data_format="NCHW", slow=True),
    forward("V3", normal(2, 5, 2, 3, 2), data_format="NCDHW", slow=True),
    # The mean of the squares less the square of the mean would lose the variance here.
    forward(
        "V3",
        generated(lambda rng, dtype: 1000 + np.round(rng.normal(size=(4, 4, 4, 5)) * 8) / 8),
        only=(tf.float32,),
        diff=0,
    ),
    forward("V3", normal(0, 3, 4, 5), diff=0),
    forward("V3", normal(3, 4, 5), error=True),
    forward("V3", channels=4, error=True),
    forward("V2", diff=0),
    forward("", diff=0),
    backward("V3"),
    backward("V3", is_training=False),
    backward("V2"),
    backward(""),
    Row("LRN", normal(2, 3, 2, 7), **LRN),
    Row("LRN", normal(1, 2, 2, 3), slow=True),
    Row("LRN", normal(3, 2, 7), error=True),
    Row("LRNGrad", normal(2, 3, 2, 7), normal(2, 3, 2, 7), normal(2, 3, 2, 7), **LRN),
    Row("LRNGrad", normal(2, 3, 2, 7), normal(2, 3, 2, 6), normal(2, 3, 2, 7), error=True),
]
