"""`tf.boolean_mask` gives what it does without the shim, also where that steps aside."""

import numpy as np
import tensorflow as tf
from programs.stock import assert_as_stock


def selections():
    x, mask = tf.constant(np.arange(6.0).reshape(3, 2)), tf.constant([True, False, True])
    with tf.GradientTape() as tape:
        tape.watch(x)
        taped = tf.boolean_mask(x, mask)
    results = [
        tf.boolean_mask(x, mask),
        tf.boolean_mask(x, mask & False),
        tf.boolean_mask(x, x > 1),
        tf.boolean_mask(x, mask, axis=0),
        tf.boolean_mask(x[:0], mask[:0]),
        tf.boolean_mask(x[:, :0], mask),
        tf.boolean_mask(tf.stack([x, -x], -1), x > 1),
        tf.boolean_mask(tf.range(3), mask) + 1,
        tf.boolean_mask(tf.constant(["a", "b", "c"]), mask).numpy().astype(str),
        tf.boolean_mask(x, mask[:2], axis=1),
        tf.boolean_mask(tf.constant(["a", "b", "c"]), tf.constant([0, 2, 1])).numpy().astype(str),
        tf.function(lambda: tf.boolean_mask(x, mask))(),
        type(tape.gradient(taped, x)).__name__,
    ]
    for bad in (mask[:2], mask[0]):
        try:
            tf.boolean_mask(x, bad)
        except ValueError as error:
            results.append(str(error))
    return results


def test_results_and_errors_are_stock_tensorflows():
    assert len(assert_as_stock(selections)) == 15
