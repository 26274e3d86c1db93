"""Activation functions, softmax and its losses."""

import numpy as np
import tensorflow as tf

from ..rows import Row, awkward, data, integers, normal, uniform

ACTIVATIONS = ("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign")
EXTREME_LOGITS = [[-1e4, -100, 0, 45, 1e4], [-np.inf, 1, 2, -np.inf, 3]]
DENSE_LOSS, SPARSE_LOSS = "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"

ROWS = [
    *(Row(op, normal(5, 7, scale=4)) for op in ACTIVATIONS),
    *(Row(op, awkward(5, 7), diff=0) for op in ACTIVATIONS),
    *(Row(f"{op}Grad", normal(5, 7), normal(5, 7, scale=4), diff=0) for op in ACTIVATIONS),
    *(Row(f"{op}Grad", normal(5, 7), awkward(5, 7), diff=0) for op in ACTIVATIONS),
    *(Row(op, normal(5, 7), diff=2, slow=True) for op in ACTIVATIONS),
    Row("Relu", normal()),
    Row("Relu", normal(0, 2)),
    Row("LeakyRelu", normal(9), alpha=-0.5),
    Row("ReluGrad", data([np.inf, np.inf, np.nan]), data([1, -1, -1]), diff=0),
    Row("ReluGrad", normal(2, 3), normal(3), error=True, only=(tf.float64,)),
    Row("EluGrad", normal(2, 3), normal(3), error=True, only=(tf.float64,)),
    Row("Softmax", normal(2, 3, 7, scale=3), diff=2),
    Row("Softmax", data(EXTREME_LOGITS), diff=0),
    Row("Softmax", normal(2, 1500), slow=True),
    Row("Softmax", normal(2, 0), diff=0),
    Row("Softmax", normal(), error=True, only=(tf.float64,)),
    Row("LogSoftmax", normal(2, 3, 7, scale=3)),
    Row("LogSoftmax", data(EXTREME_LOGITS), diff=0),
    Row(DENSE_LOSS, normal(4, 7), uniform(4, 7)),
    Row(DENSE_LOSS, normal(1, 7), uniform(4, 1), diff=0, slow=True),
    Row(DENSE_LOSS, normal(2, 0), normal(2, 0), diff=0),
    Row(DENSE_LOSS, normal(4, 7), uniform(4, 6), error=True),
    Row(DENSE_LOSS, normal(7), uniform(7), error=True),
    Row(SPARSE_LOSS, normal(4, 7), integers(4, high=7)),
    Row(SPARSE_LOSS, data(EXTREME_LOGITS), data([0, 1]), diff=0),
    Row(SPARSE_LOSS, normal(0, 7), integers(0, high=7), diff=0),
    Row(SPARSE_LOSS, normal(4, 7), integers(3, high=7), error=True),
    Row(SPARSE_LOSS, normal(0, 0), integers(0, high=7), error=True),
]
