"""Fourier transforms. Lengths with a prime factor above 13 take another algorithm."""

import numpy as np

from ..rows import Row, normal


def _signal(*shape):
    """Scaled so that the spectrum is of the order of 1."""
    return normal(*shape, scale=np.prod(shape[1:]) ** -0.5)


def _any_axes(op, transform, signal, lengths, axes, **options):
    """The CPU has no kernel for these ops."""

    def reference(x, lengths, axes, **types):
        result = transform(x.numpy(), lengths.numpy(), axes.numpy())
        return result.astype(np.result_type(x.numpy(), 1j) if op != "IRFFTND" else result.dtype)

    return Row(op, signal, lengths, axes, reference=reference, diff=0, **options)


ROWS = [
    Row("FFT", _signal(3, 840)),
    Row("FFT", _signal(2, 37), diff=0),
    Row("FFT", normal(3, 1), diff=0, launches=False),
    Row("FFT", _signal(1, 1 << 16), diff=0, slow=True),
    Row("FFT", _signal(1, 70001), diff=0, slow=True),
    Row("FFT", normal(0, 4), diff=0),
    Row("FFT", normal(4, 0), diff=0),
    Row("FFT", normal(), error=True),
    Row("IFFT", normal(2, 3, 64), diff=0),
    Row("IFFT", normal(2, 34), slow=True),
    Row("FFT2D", _signal(2, 6, 8), diff=0),
    Row("FFT2D", _signal(2, 17, 13), slow=True),
    Row("FFT2D", normal(4), error=True),
    Row("IFFT2D", normal(2, 6, 8), diff=0),
    Row("FFT3D", _signal(2, 3, 4, 5), diff=0),
    Row("IFFT3D", normal(3, 4, 5), diff=0),
    Row("RFFT", _signal(3, 20), [16], diff=0),
    Row("RFFT", _signal(3, 15), [15], slow=True),
    Row("RFFT", _signal(2, 400), [397], diff=0, slow=True),
    Row("RFFT", normal(0, 8), [8], diff=0),
    Row("RFFT", normal(3, 4), [8], error=True),
    Row("RFFT", normal(3, 4), [-1], error=True),
    Row("RFFT", normal(3, 4), [3, 4], error=True),
    Row("IRFFT", normal(3, 10), [16], diff=0),
    Row("IRFFT", normal(3, 8), [15], slow=True),
    Row("IRFFT", normal(3, 2), [2], diff=0, slow=True),
    Row("IRFFT", normal(3, 2), [1], diff=0, slow=True),
    Row("IRFFT", normal(3, 4), [8], error=True),
    Row("RFFT2D", _signal(2, 7, 8), [6, 8], diff=0),
    Row("RFFT2D", _signal(2, 4, 5), [4, 5], slow=True),
    Row("IRFFT2D", normal(2, 7, 5), [6, 8], diff=0),
    Row("IRFFT2D", normal(11, 3), [11, 5], slow=True),
    Row("RFFT3D", _signal(2, 3, 4, 6), [3, 4, 5], diff=0),
    Row("IRFFT3D", normal(2, 3, 4, 3), [3, 4, 5], diff=0),
    _any_axes("FFTND", np.fft.fftn, _signal(2, 3, 2, 4), [2, 3, 2, 4], [0, 1, 2, 3]),
    _any_axes("FFTND", np.fft.fftn, _signal(5, 3, 4), [6, 3], [-1, 0], slow=True),
    _any_axes("IFFTND", np.fft.ifftn, normal(2, 3, 4), [3, 4], [-2, -1]),
    _any_axes("RFFTND", np.fft.rfftn, _signal(2, 3, 6), [3, 5], [1, 2]),
    _any_axes("RFFTND", np.fft.rfftn, _signal(6, 3, 4), [4, 6], [2, 0], slow=True),
    _any_axes("IRFFTND", np.fft.irfftn, normal(2, 3, 4), [3, 6], [1, 2]),
    _any_axes("IRFFTND", np.fft.irfftn, normal(4, 3, 2), [3, 7], [1, 0], slow=True),
]
