"""Recurrent layers. Beside JAX's loops they meet cuDNN's fused ones, through PyTorch."""

import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from tf_opencl.benchmarks.race.work import Job, Work, tokens, training

_WORDS = 20000


def lstm(through_torch: bool = False) -> Job:
    def job(stack: str, small: bool) -> Work:
        batch, length, width, units = (2, 5, 3, 4) if small else (128, 100, 256, 512)
        x, y = tokens(_WORDS, batch, length), tokens(3, batch) - 1
        if through_torch and stack == "cuda":
            return _in_torch(lambda nn: nn.LSTM(width, units, batch_first=True), x, y)
        from keras import Input, Sequential, layers, optimizers

        body = [layers.Embedding(_WORDS, width), layers.LSTM(units), layers.Dense(2)]
        model = Sequential([Input((length,), dtype="int32"), *body])
        return training(stack, model, x, y, optimizers.Adam(1e-5))

    return job


def text_gru(through_torch: bool = False) -> Job:
    """Two masked directions over sequences whose length the graph doesn't know."""

    def job(stack: str, small: bool) -> Work:
        batch, length, units = (2, 5, 4) if small else (64, 600, 128)
        x, y = tokens(_WORDS, batch, length), tokens(3, batch) - 1
        x[::2, length // 2 :] = 0
        if through_torch and stack == "cuda":
            options = {"batch_first": True, "bidirectional": True}
            return _in_torch(lambda nn: nn.GRU(units, units, **options), x, y)
        from keras import Input, Sequential, layers, optimizers

        embedding = layers.Embedding(_WORDS, units, mask_zero=True)
        body = [embedding, layers.Bidirectional(layers.GRU(units)), layers.Dense(2)]
        model = Sequential([Input((None,), dtype="int32"), *body])
        return training(stack, model, x, y, optimizers.Adam(1e-4))

    return job


def _in_torch(make_layer: Callable[[Any], Any], x: np.ndarray, y: np.ndarray) -> Work:
    """The same classifier, with a fused Adam. Sequences that end in zeros are packed."""
    torch = importlib.import_module("torch")
    nn = torch.nn
    torch.backends.cuda.matmul.allow_tf32 = True
    layer = make_layer(nn)
    embedding = nn.Embedding(_WORDS, layer.input_size)
    dense = nn.Linear(layer.hidden_size * (1 + layer.bidirectional), 2)
    weights = nn.ModuleList([embedding, layer, dense]).cuda().parameters()
    optimizer = torch.optim.Adam(weights, 1e-5, fused=True)
    ids, labels = (torch.from_numpy(array).long().cuda() for array in (x, y))
    lengths = None if x.all() else torch.from_numpy(np.count_nonzero(x, 1))

    def seconds_for(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            inputs = embedding(ids)
            if lengths is not None:
                inputs = nn.utils.rnn.pack_padded_sequence(inputs, lengths, True, False)
            state = layer(inputs)[1]
            last = state[0] if isinstance(state, tuple) else state
            optimizer.zero_grad()
            nn.functional.cross_entropy(dense(torch.cat(list(last), 1)), labels).backward()
            optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    return Work(seconds_for, len(x), dict)
