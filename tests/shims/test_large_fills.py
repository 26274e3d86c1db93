"""A mask that is made from a large `tf.ones` is computed, not stored in the graph."""

import numpy as np
import tensorflow as tf
from fusion.observe import checked


def test_a_mask_for_every_head_is_not_uploaded():
    def masked(x):
        lower = tf.linalg.band_part(tf.ones([400, 400], tf.bool), -1, 0)
        return tf.reduce_sum(tf.where(tf.ones_like(x, tf.bool) & lower, x, 0), [1, 2])

    x = np.ones((3, 400, 400), np.float32)
    before = tf.config.experimental.get_memory_info("OPENCL:0")["current"]
    with tf.device("/OPENCL:0"):
        function = tf.function(masked, autograph=False)
        function(x)
    assert tf.config.experimental.get_memory_info("OPENCL:0")["current"] - before < 400 * 400
    checked(lambda: masked, x)


def test_graphs_for_the_cpu_keep_their_fill():
    with tf.device("/CPU:0"):
        graph = tf.function(lambda: tf.ones([400, 400]), autograph=False).get_concrete_function()
    assert graph.outputs[0].op.inputs[0].op.type == "Fill"


def test_a_session_can_feed_a_fill_by_name():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        total = tf.reduce_sum(tf.ones([400, 400], name="mask"))
        assert session.run(total, {"mask:0": np.zeros((400, 400))}) == 0
