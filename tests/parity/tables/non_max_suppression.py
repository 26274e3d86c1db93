"""Non-max suppression, with tied scores, flipped corners and boxes without area."""

import numpy as np
import tensorflow as tf

from ..rows import Row, data, integers, normal, uniform

BOXES = integers(300, 4, high=12)
SCORES = integers(300, low=-5, high=20)
HALF_OVERLAP = data([[0, 0, 2, 2], [0, 0, 2, 1], [5, 5, 6, 6], [5, 5, 6, 6]])
FLOAT32 = {"only": tf.float32, "T_threshold": tf.float32}


def _row(version, *args, **options):
    return Row(f"NonMaxSuppressionV{version}", *args, diff=0, **options)


ROWS = [
    _row(2, BOXES, SCORES, 40, 0.25),
    _row(2, HALF_OVERLAP, data([4, 3, 2, 1]), 9, 0.5, **FLOAT32),
    _row(2, HALF_OVERLAP, data([4, 3, 2, 1]), 9, 0, **FLOAT32),
    _row(2, HALF_OVERLAP, data([4, 3, 2, 1]), 9, 1, **FLOAT32),
    _row(2, HALF_OVERLAP, data([np.nan, -np.inf, np.inf, 1]), 9, 0.5, **FLOAT32),
    _row(2, normal(0, 4), normal(0), 3, 0.5, **FLOAT32),
    _row(2, BOXES, SCORES, 0, 0.5, **FLOAT32),
    _row(2, normal(3, 5), normal(3), 3, 0.5, error=True),
    _row(2, normal(3, 4), normal(2), 3, 0.5, error=True),
    _row(2, normal(3, 4), normal(3), 3, 1.5, error=True),
    _row(2, normal(3, 4), normal(3), [3], 0.5, error=True),
    _row(3, BOXES, SCORES, 1000, 0.5, 3),
    _row(3, normal(3, 4), normal(3), -1, 0.5, 0, error=True),
    _row(4, BOXES, SCORES, 400, 0.5, 3, pad_to_max_output_size=True),
    _row(4, BOXES, SCORES, 400, 0.125, 3, **FLOAT32),
    _row(5, BOXES, SCORES, 400, 0.5, 3, 0, pad_to_max_output_size=True),
    _row(5, uniform(60, 4), uniform(60), 50, 0.5, 0.125, 0.25, only=tf.float32),
    _row(5, normal(3, 4), normal(3), 3, 0.5, 0, -1, error=True),
]
