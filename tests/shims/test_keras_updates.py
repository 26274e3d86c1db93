"""SGD and Adam are traced in few ops. `tests/programs` checks their numbers."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras.optimizers import SGD, Adam, LossScaleOptimizer


class TracedError(Exception):
    """Ends a step before it is compiled."""


def ops_in_step(device, optimizer):
    counts = []

    class Model(keras.Sequential):
        def train_step(self, data):
            super().train_step(data)
            graph = tf.compat.v1.get_default_graph().as_graph_def()
            counts.append(len(graph.node) + sum(len(f.node_def) for f in graph.library.function))
            raise TracedError

    with tf.device(device), pytest.raises(TracedError):
        model = Model([keras.Input([2]), *(keras.layers.Dense(2, "tanh") for _ in range(4))])
        model.compile(optimizer, "mse")
        model.train_on_batch(np.ones((3, 2)), np.ones((3, 2)))
    return counts[0]


@pytest.mark.parametrize(
    ("make_optimizer", "ops_saved"),
    [
        (lambda: SGD(0.1), 8),
        (lambda: LossScaleOptimizer(SGD(0.1, 0.9, nesterov=True)), 80),
        (Adam, 120),
    ],
)
def test_size(make_optimizer, ops_saved):
    ours, stock = (ops_in_step(device, make_optimizer()) for device in ("/OPENCL:0", "/CPU:0"))
    assert stock - ours >= ops_saved
