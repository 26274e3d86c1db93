"""Matrices and labels whose values are invalid, which the host can't see without waiting."""

import numpy as np
import tensorflow as tf
from parity.device import DEVICE, strictly_on
from processes import run_python

CHECKED = """
import numpy as np, pytest, tensorflow as tf, tf_opencl

def ctc(indices, labels, length):
    return tf.raw_ops.CTCLoss(
        inputs=tf.zeros((3, 1, 4)), labels_indices=indices, labels_values=labels,
        sequence_length=[length],
    )

singular = np.float32([[1, 2], [2, 4]])
for device in "/CPU:0", "/OPENCL:0":
    with tf.device(device):
        assert tf.linalg.inv(singular + np.eye(2, dtype="float32")).shape == (2, 2)
        assert ctc([[0, 0], [0, 1]], [1, 2], 3).loss > 0
        for call in (
            lambda: tf.linalg.inv(singular),
            lambda: tf.linalg.lu(singular),
            lambda: tf.linalg.solve(singular, singular),
            lambda: tf.linalg.eigh(singular * np.nan),
            lambda: ctc([[0, 0], [0, 1]], [1, -2], 3),
            lambda: ctc([[0, 0], [0, 1]], [3, 2], 3),
            lambda: ctc([[0, 0], [0, 1]], [1, 2], 1),
            lambda: ctc([[0, 0], [0, 1]], [1, 2], 4),
            lambda: ctc([[0, 1], [0, 0]], [1, 2], 3),
            lambda: ctc([[0, 0], [1, 0]], [1, 2], 3),
        ):
            with pytest.raises(tf.errors.InvalidArgumentError):
                call()
"""


def test_with_checks_they_raise_as_on_the_cpu():
    run_python(CHECKED, TF_OPENCL_CHECKS="1")


def test_a_singular_matrix_spoils_only_its_own_inverse():
    with strictly_on(DEVICE):
        inverses = tf.linalg.inv(np.float32([[[1, 2], [2, 4]], [[2, 0], [0, 4]]])).numpy()
    assert not np.isfinite(inverses[0]).any()
    np.testing.assert_array_equal(inverses[1], [[0.5, 0], [0, 0.25]])


def test_a_bad_label_or_length_spoils_only_its_own_loss():
    with strictly_on(DEVICE):
        loss, gradient = tf.raw_ops.CTCLoss(
            inputs=tf.zeros((2, 4, 2)),
            labels_indices=[[b, 0] for b in range(4)],
            labels_values=[0, -7, 0, 0],
            sequence_length=[2, 2, 500, -3],
        )
    # Three of the four paths through two classes spell the label.
    np.testing.assert_allclose(loss, [-np.log(0.75), np.nan, np.nan, np.nan], rtol=1e-6)
    assert gradient.numpy()[:, 0].all() and not gradient.numpy()[:, 1:].any()
