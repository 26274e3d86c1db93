"""Jobs on tables and graphs, which do more looking up than arithmetic."""

from typing import Any

import numpy as np

from tf_opencl.benchmarks.race.work import RNG, Work, normal, tokens, training


def tabular(stack: str, small: bool) -> Work:
    """Everyone's first model, at Keras's default batch: nothing but overhead."""
    import keras
    from keras import layers

    hidden = [layers.Dense(128, "relu"), layers.Dropout(0.2), layers.Dense(64, "relu")]
    model = keras.Sequential([keras.Input((30,)), *hidden, layers.Dense(10)])
    return training(stack, model, normal(32, 30), tokens(10, 32), keras.optimizers.Adam())


def recommender(stack: str, small: bool) -> Work:
    """Embedding tables whose ids follow Zipf's law, as real ones do."""
    import keras
    from keras import layers, ops

    tables, rows, batch = (2, 50, 8) if small else (12, 200_000, 8192)
    ids = keras.Input((tables,), dtype="int32")
    found = ops.stack([layers.Embedding(rows, 64)(ids[:, i]) for i in range(tables)], 1)
    pairs = layers.Flatten()(ops.matmul(found, ops.transpose(found, (0, 2, 1))))
    hidden = layers.Dense(256, "relu")(layers.Dense(512, "relu")(pairs))
    x = (RNG.zipf(1.2, (batch, tables)) % rows).astype(np.int32)
    model, optimizer = keras.Model(ids, layers.Dense(2)(hidden)), keras.optimizers.Adagrad(1e-3)
    return training(stack, model, x, tokens(3, batch) - 1, optimizer)


def graph(stack: str, small: bool) -> Work:
    """Graph attention over a whole citation graph, in which a few papers get most citations."""
    import keras
    from keras import layers, ops

    nodes, edges, heads, depth = (30, 200, 2, 4) if small else (50_000, 500_000, 4, 32)

    class Attention(layers.Layer):
        def __init__(self) -> None:
            super().__init__()
            self.project, self.score = layers.Dense(heads * depth), layers.Dense(2 * heads)

        def call(self, x: Any, links: Any) -> Any:
            source, target = links[:, 0], links[:, 1]
            values = self.project(x)
            sent, received = ops.split(self.score(values), 2, -1)
            scores = ops.leaky_relu(ops.take(sent, source, 0) + ops.take(received, target, 0))
            largest = ops.stop_gradient(ops.segment_max(scores, target, nodes))
            weights = ops.exp(scores - ops.take(largest, target, 0))
            weights = weights / ops.take(ops.segment_sum(weights, target, nodes), target, 0)
            messages = ops.take(ops.reshape(values, (-1, heads, depth)), source, 0)
            summed = ops.segment_sum(messages * weights[..., None], target, nodes)
            return ops.reshape(summed, (nodes, heads * depth))

    features, links = keras.Input((heads * depth,)), keras.Input((2,), dtype="int32")
    x = features
    for _ in range(3):
        x = x + layers.Dropout(0.2)(ops.elu(Attention()(layers.LayerNormalization()(x), links)))
    model = keras.Model((features, links), layers.Dense(40)(x))
    cited = (RNG.random(edges) ** 3 * nodes).astype(np.int32)
    x = normal(nodes, heads * depth), np.stack([tokens(nodes, edges), cited], 1)
    return training(stack, model, x, tokens(40, nodes), keras.optimizers.Adam(1e-4))
