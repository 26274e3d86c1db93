"""Eager calls that take a shorter way give what they do without it, also where that steps aside."""

import pickle

import numpy as np
import pytest
import tensorflow as tf
from programs.stock import assert_as_stock


def outcome(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except (TypeError, ValueError, tf.errors.OpError) as error:
        return type(error).__name__


def repeats_and_searches():
    rng = np.random.default_rng(0)
    x, counts = tf.constant(rng.random((300, 2), "float32")), tf.constant(rng.integers(4, size=300))
    rows = tf.sort(tf.transpose(x))
    return [
        tf.repeat(x, counts, 0),
        tf.repeat(rows, tf.cast(counts, tf.int32), -1),
        tf.repeat(x[:, 0], counts * 0),
        tf.repeat(x, counts - 1, 0),
        outcome(tf.repeat, x, counts, 1),
        outcome(tf.repeat, x, counts, 2),
        tf.searchsorted(rows, rows[:, ::7]) + 1,
        tf.searchsorted(rows[0], x[:, 0], "right"),
        tf.searchsorted(rows, rows[:, None], out_type=tf.int64),
        tf.searchsorted(rows, rows[:, None]),
        outcome(tf.searchsorted, rows, x),
        outcome(tf.searchsorted, rows, rows, "middle"),
    ]


def test_repeats_and_searches():
    assert_as_stock(repeats_and_searches)


def large():
    x = np.random.default_rng(0).standard_normal((4096, 512), "float32")
    x[5, 5], x[9, 9], x[11] = np.inf, np.nan, 0
    return tf.constant(x)


def statistics():
    x = large()
    with tf.GradientTape() as tape:
        tape.watch(x)
        taped = tf.clip_by_value(x, -1, 1)
    return [
        tf.math.reduce_std(x, 1),
        tf.math.reduce_std(tf.reshape(x, [2048, -1]), 1),
        tf.clip_by_value(x, -1, tf.constant(0.5))[:12],
        tape.gradient(taped, x)[20],
        outcome(tf.math.reduce_std, x, 2),
        outcome(tf.clip_by_value, x, x[:3], 1),
        outcome(tf.nn.sigmoid_cross_entropy_with_logits, x, x[:, :1]),
        pickle.loads(pickle.dumps(tf.norm)) is tf.norm,
    ]


def all_others():
    x = large()
    images, plain = tf.reshape(x, [16, 256, 512, 1]), tf.where(tf.math.is_finite(x), x, 0)
    results = [
        *(f(x, 1) for f in (tf.math.count_nonzero, tf.math.l2_normalize, tf.reduce_logsumexp)),
        *(f(x) for f in (tf.math.log_sigmoid, tf.nn.gelu, tf.signal.fftshift, tf.signal.ifftshift)),
        *tf.nn.moments(x, [1]),
        tf.clip_by_norm(plain, 3, [1]),
        tf.norm(x, axis=1),
        tf.norm(x, 1, 1, keepdims=True),
        tf.math.reduce_variance(x, axis=[1]),
        tf.nn.batch_normalization(x, x[0], x[1] ** 2, None, x[2], 1e-3),
        tf.nn.sigmoid_cross_entropy_with_logits(plain, plain),
        tf.image.per_image_standardization(images)[1:, 0],
        tf.image.psnr(images, images / 2, 1.0)[1:],
        tf.image.sobel_edges(images)[1:, 0],
        tf.image.total_variation(images)[1:],
        tf.signal.dct(plain),
        tf.signal.frame(x, 100, 70, pad_end=True),
        tf.signal.overlap_and_add(tf.reshape(x, [64, 64, 512]), 200),
        spectra := tf.signal.stft(plain, 64, 16),
        tf.signal.inverse_stft(spectra, 64, 16),
    ]
    return [result[:12] for result in results]


def test_large_tensors():
    assert_as_stock(statistics)


@pytest.mark.slow
def test_every_function():
    assert_as_stock(all_others, rtol=1e-3, atol=1e-4)


def test_they_are_fused_or_stay_on_the_device():
    import tf_opencl

    x, counts = tf.identity(large()), tf.ones(4096, tf.int64)
    with tf_opencl.profile() as profile:
        tf.clip_by_value(x, -1, 1)
    assert profile.launches == 1
    with tf_opencl.profile() as profile:
        tf.repeat(x, counts, 0), tf.searchsorted(x[0], x[1])
    assert sum(row.bytes for row in profile.rows() if row.kernel == "download") <= 16
