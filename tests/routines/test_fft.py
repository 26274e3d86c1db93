"""Transforms that take one pass or several, with each radix, and with a chirp."""

import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, strictly_on

from .forms import in_other_forms
from .test_linalg import normal, wide


def assert_transforms(transform, reference, x):
    with strictly_on(DEVICE):
        got = transform(tf.constant(x)).numpy()
    want = reference(wide(x))
    assert np.abs(got - want).max() <= 6 * np.finfo(x.dtype).eps * np.abs(want).max()


def check_complex(n, dtype="complex64"):
    x = normal(5, n, dtype=dtype)
    assert_transforms(tf.signal.fft, np.fft.fft, x)
    assert_transforms(tf.signal.ifft, np.fft.ifft, x)


def check_real(n, dtype="complex64"):
    spectrum = normal(5, n // 2 + 1, dtype=dtype)
    samples = normal(5, n, dtype=spectrum.real.dtype.name)
    assert_transforms(tf.signal.rfft, np.fft.rfft, samples)
    assert_transforms(lambda x: tf.signal.irfft(x, [n]), lambda x: np.fft.irfft(x, n), spectrum)


def check_columns(n):
    assert_transforms(tf.signal.fft2d, np.fft.fft2, normal(2, n, 3, dtype="complex64"))


def cases(quick, slow):
    return [*quick, *(pytest.param(n, marks=pytest.mark.slow) for n in slow)]


@pytest.mark.parametrize("n", cases([2574, 4096, 4116, 2503], [*range(2, 18), 3125, 3**13]))
def test_complex(n):
    check_complex(n)


@pytest.mark.parametrize(
    "n", cases([450, 8232, 34, 205], [2, 4, 6, 17, 31, 45, 1024, 1025, 8192, 8191])
)
def test_real(n):
    check_real(n)


@pytest.mark.parametrize("n", cases([1029], [1024, 17, 521]))
def test_along_columns(n):
    check_columns(n)


@pytest.mark.parametrize("n", cases([], [2048, 4116, 397]))
def test_in_double_precision(n):
    check_complex(n, "complex128")
    check_real(2 * n, "complex128")


def test_samples_that_start_between_two_points():
    x = normal(3, 451)
    assert_transforms(
        lambda x: tf.signal.rfft(tf.reshape(x, [-1])[3:453]),
        lambda x: np.fft.rfft(x.ravel()[3:453]),
        x,
    )


def check_each():
    check_complex(4096)  # More than a small GPU's local memory holds.
    check_complex(2503)
    check_real(450)
    check_columns(1029)


test_in_other_forms = in_other_forms(check_each)
