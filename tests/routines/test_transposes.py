"""Large transposes, whose work-items are laid out in patches."""

import numpy as np
import pytest
import tensorflow as tf

from .forms import on_both


@pytest.mark.parametrize(
    ("shape", "permutation"),
    [
        ((260, 300), (1, 0)),
        ((261, 301), (1, 0)),
        ((2, 11_111, 3), (0, 2, 1)),
        ((2, 3, 11_111), (0, 2, 1)),
        ((3, 36, 9, 70), (0, 3, 2, 1)),
    ],
)
def test_alone_and_fused(shape, permutation):
    x = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)

    def fused(x, y):
        turned = tf.transpose(x[..., ::-1], permutation)
        return turned + y, turned * 2

    for function in (lambda x, _: tf.transpose(x, permutation), tf.function(fused)):
        for got, want in zip(*on_both(function, x, x.transpose(permutation)), strict=True):
            np.testing.assert_array_equal(got, want)
