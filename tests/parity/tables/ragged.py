"""Ragged tensors."""

import numpy as np
import tensorflow as tf

from ..rows import Row, data, normal

OUTER, INNER = data([0, 2, 2, 5]), data([0, 1, 4, 4, 6, 7])
OUTER_IDS, INNER_IDS = data([0, 0, 2, 2, 2]), data([0, 1, 1, 1, 3, 3, 4])
NO_ROWS = data([0])


def gather(splits, values, indices, rank=1, **options):
    return Row("RaggedGather", splits, values, indices, OUTPUT_RAGGED_RANK=rank, **options)


def dense(shape, values, padding, partitions, kinds=None, **options):
    kinds = kinds or ["ROW_SPLITS"] * len(partitions)
    arguments = shape, values, padding, partitions
    return Row("RaggedTensorToTensor", *arguments, row_partition_types=kinds, diff=0, **options)


BY_IDS = ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"]
ROWS = [
    Row("RaggedRange", data([2, 5, 8, 9]), data([3, 5, 12, 2]), data([1, 1, 3, -2]), diff=0),
    Row("RaggedRange", data(0), data([3, -1, 2]), data(1), diff=0),
    Row("RaggedRange", data(0.5), data(2), data(0.25), diff=0, T=tf.float32),
    Row("RaggedRange", data(0), data(np.zeros(0)), data(1), diff=0),
    Row("RaggedRange", data(0), data([3, 2]), data([1, 0]), error=True),
    Row("RaggedRange", data([0]), data([3, 2]), data(1), error=True),
    gather([INNER], normal(7, 2), data([3, 1, 2, 1])),
    gather([OUTER, INNER], normal(7), data([[2, 0], [1, 2]]), rank=3, diff=0),
    gather([INNER], normal(7), data(np.zeros(0)), diff=0),
    gather([INNER], normal(7), data([5]), error=True),
    gather([INNER], normal(6), data([0]), error=True),
    Row("RaggedTensorToSparse", [INNER], normal(7)),
    Row("RaggedTensorToSparse", [OUTER, INNER], normal(7, 2, 3)),
    Row("RaggedTensorToSparse", [NO_ROWS], normal(0), diff=0),
    Row("RaggedTensorToSparse", [data(np.zeros(0))], normal(0), error=True),
    dense(-1, normal(7), normal(), [INNER]),
    dense([-1, 2, -1, -1], normal(7, 2), normal(2), [OUTER, INNER]),
    dense([4, 4, 2], normal(7), normal(), [data(3), OUTER_IDS, INNER_IDS], BY_IDS),
    dense(-1, normal(7), normal(), [data(4), OUTER_IDS, INNER_IDS], BY_IDS),
    dense(-1, normal(0), normal(), [NO_ROWS]),
    dense([5, 3, 3], normal(7, 2), normal(), [INNER], error=True),
    dense(-1, normal(7, 2), normal(3), [INNER], error=True),
]
