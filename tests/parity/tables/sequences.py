"""The CTC loss and the fused recurrent cells."""

import itertools

import numpy as np
import tensorflow as tf

from ..rows import Row, normal, uniform

CLASSES = 6


def _ctc(labels, lengths, op="CTCLoss", time=9, **options):
    indices = [[b, i] for b, row in enumerate(labels) for i in range(len(row))]
    values = [label for row in labels for label in row]
    logits = normal(time, len(labels), CLASSES)
    return Row(op, logits, np.reshape(indices, (-1, 2)), values, lengths, **options)


def _blank_first(logits, indices, values, lengths):
    """CTCLossV2, which the CPU lacks."""
    loss, gradient = tf.raw_ops.CTCLoss(
        inputs=tf.roll(logits, -1, axis=-1),
        labels_indices=indices,
        labels_values=values - 1,
        sequence_length=lengths,
    )
    return loss, tf.roll(gradient, 1, axis=-1)


def _in_float32(*outputs):
    """The CPU adds probabilities in float32, whatever the type."""
    return [output.astype(np.float32) for output in outputs]


def _over_all_paths(logits, indices, values, lengths):
    """The definition, for one sequence."""
    softmax = tf.nn.softmax(logits[:, 0]).numpy()
    visits = np.zeros_like(softmax)
    for path in itertools.product(range(CLASSES), repeat=len(softmax)):
        if [c for c, _ in itertools.groupby(path) if c != CLASSES - 1] == list(values.numpy()):
            steps = np.arange(len(path)), path
            visits[steps] += softmax[steps].prod()
    total = visits[0].sum()
    return -np.log([total]), (softmax - visits / total)[:, None]


LABELS = [[0, 1, 1, 4], [2], [3, 3, 3, 0, 3]]
LENGTHS = [9, 4, 8]
LONG_LABELS = [list(np.arange(150) % 5)]

BATCH, INPUTS, CELLS, TIME = 3, 5, 4, 4
STATE = uniform(BATCH, CELLS, low=-1)
GATE = uniform(BATCH, CELLS)
GATES = uniform(TIME, BATCH, CELLS)
LSTM_WEIGHTS = (
    normal(INPUTS + CELLS, 4 * CELLS, scale=0.4),
    *[normal(CELLS)] * 3,
    normal(4 * CELLS),
)
CELL = (normal(BATCH, INPUTS), STATE, STATE, *LSTM_WEIGHTS)
SEQUENCE = (normal(TIME, BATCH, INPUTS), STATE, STATE, *LSTM_WEIGHTS)
GRU = (
    normal(BATCH, INPUTS),
    STATE,
    normal(INPUTS + CELLS, 2 * CELLS),
    normal(INPUTS + CELLS, CELLS),
    normal(2 * CELLS),
    normal(CELLS),
)


def _states(i, cs, f, o, ci, co, h):
    """Beyond seq_len_max, the CPU leaves the other outputs uninitialised."""
    return cs, h


ROWS = [
    _ctc(LABELS, LENGTHS, post=_in_float32),
    _ctc(LABELS, LENGTHS, only=tf.float32, slow=True),
    _ctc(
        LABELS,
        LENGTHS,
        ctc_merge_repeated=False,
        preprocess_collapse_repeated=True,
        post=_in_float32,
    ),
    _ctc([[1, 2, 5, 5], [5], [1, 1, 1]], [9, 3, 3], post=_in_float32),
    _ctc(LABELS, [3, 0, 9], ignore_longer_outputs_than_inputs=True, slow=True, post=_in_float32),
    _ctc(LONG_LABELS, [200], time=200, tol=30, slow=True, post=_in_float32),
    _ctc([[2, 2, 0]], [5], time=5, reference=_over_all_paths, diff=0, only=tf.float64),
    _ctc(LABELS, [9, 4], error=True),
    Row("CTCLoss", normal(4, 3), [[0, 0]], [1], [4], error=True),
    Row("CTCLoss", normal(4, 1, 3), [[0, 0]], [1, 1], [4], error=True),
    _ctc([[1, 5, 5], [2], [3, 4]], LENGTHS, op="CTCLossV2", reference=_blank_first, diff=0),
    Row("LSTMBlockCell", *CELL, use_peephole=True, cell_clip=0.7, diff=0),
    Row("LSTMBlockCell", *CELL, forget_bias=0.5, cell_clip=-1, slow=True),
    Row("LSTMBlockCell", normal(BATCH, INPUTS + 1), *CELL[1:], error=True),
    Row("LSTMBlockCellGrad", *CELL, *[GATE] * 8, use_peephole=True),
    Row("LSTMBlockCellGrad", *CELL, *[GATE] * 8, use_peephole=False, slow=True),
    Row("LSTMBlockCellGrad", *CELL, *[GATE] * 7, normal(1, CELLS), use_peephole=True, error=True),
    Row("BlockLSTM", TIME, *SEQUENCE, use_peephole=True, cell_clip=0.7, diff=0),
    Row("BlockLSTM", TIME, *SEQUENCE, only=tf.float32, slow=True),
    Row("BlockLSTM", 2, *SEQUENCE, post=_states, slow=True),
    Row("BlockLSTM", 0, *SEQUENCE, post=_states, slow=True),
    Row("BlockLSTM", TIME, *CELL, error=True),
    Row("BlockLSTMV2", TIME, *SEQUENCE, diff=0),
    Row("BlockLSTMV2", TIME, *SEQUENCE, use_peephole=True, only=tf.float32, slow=True),
    Row("BlockLSTMGrad", TIME, *SEQUENCE, *[GATES] * 9, use_peephole=True),
    Row("BlockLSTMGrad", 2, *SEQUENCE, *[GATES] * 9, use_peephole=False, slow=True),
    Row("BlockLSTMGradV2", TIME, *SEQUENCE, *[GATES] * 9, use_peephole=True, slow=True),
    Row("GRUBlockCell", *GRU),
    Row("GRUBlockCell", *GRU[:5], normal(CELLS + 1), error=True),
    Row("GRUBlockCellGrad", *GRU, GATE, GATE, STATE, STATE),
    Row("GRUBlockCellGrad", *GRU, GATE, GATE, STATE, normal(1, CELLS), error=True),
]
