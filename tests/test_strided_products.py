"""Large products of views, which a copy engine reads where they lie if they have plain strides.

The operands are small integers, so the results are exact.
"""

import numpy as np
import pytest
import tensorflow as tf

from tf_opencl import _native

pytestmark = [] if _native.devices()[0].is_gpu else pytest.mark.slow

PRODUCTS = {
    "slices": lambda a, b: a[1, 8:-8, 64:] @ b[2, :-64, 16:-8],
    "every other row": lambda a, b: a[0, ::2] @ b[0],
    "reversed rows": lambda a, b: a[0, ::-1] @ b[0],
    "misaligned": lambda a, b: a[0, :, 1:-7] @ b[0, 8:],
    "one matrix for all": lambda a, b: a[:1] @ b,
    "heads": lambda a, b: tf.einsum(
        "qhd,khd->hqk", tf.reshape(a[0], [2048, 4, 128]), tf.reshape(a[1], [2048, 4, 128])
    ),
    "padding": lambda a, b: tf.pad(a[0, :, 64:], [[8, 0], [0, 64]]) @ b[0],
    "stacks": lambda a, b: tf.stack([a[0] + 1, a[1] * 2, -a[2]]) @ b,
    "shares of k": lambda a, b: tf.matmul(
        tf.reshape(a, [-1, 512]), tf.reshape(a, [-1, 512])[:, 128:], transpose_a=True
    ),
}


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("name", PRODUCTS)
def test_products_of_views(name, dtype):
    rng = np.random.default_rng(0)
    operands = [rng.integers(-2, 3, shape) for shape in [(3, 2048, 512), (3, 512, 2048)]]
    with tf.device("/CPU:0"):
        expected = PRODUCTS[name](*(tf.cast(x, "float32") for x in operands)).numpy()
    with tf.device("/OPENCL:0"):
        result = tf.function(PRODUCTS[name])(*(tf.cast(x, dtype) for x in operands))
    np.testing.assert_array_equal(result.numpy(), expected.astype(dtype))
