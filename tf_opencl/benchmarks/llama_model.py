"""A decoder in the shape of Llama, written with Keras's layers as KerasHub writes it."""

from dataclasses import dataclass
from typing import Any

import keras
from keras import layers, ops


@dataclass(frozen=True)
class Shape:
    vocabulary: int
    width: int
    hidden: int
    depth: int
    heads: int
    key_heads: int
    length: int  # Of the cache.

    @property
    def head_size(self) -> int:
        return self.width // self.heads


def rotated(x: Any, position: Any) -> Any:
    """Rotary positions, for x of [batch, 1, heads, size]."""
    size = x.shape[-1]
    frequencies = 500_000.0 ** (ops.arange(0, size, 2, dtype="float32") / -size)
    angles = ops.tile(ops.cast(position, "float32") * frequencies, [2])
    first, second = ops.split(x, 2, axis=-1)
    turned = ops.reshape(ops.stack([-second, first], axis=-2), ops.shape(x))
    return x * ops.cast(ops.cos(angles), x.dtype) + turned * ops.cast(ops.sin(angles), x.dtype)


class Block:
    def __init__(self, shape: Shape, dtype: str, policy: Any) -> None:
        """`policy` is that of the layers which can be quantised."""

        def heads(count: int) -> Any:
            return layers.EinsumDense("bqm,muh->bquh", (1, count, shape.head_size), dtype=policy)

        def dense(units: int) -> Any:
            return layers.Dense(units, use_bias=False, dtype=policy)

        self.shape = shape
        self.norms = [layers.RMSNormalization(dtype=dtype) for _ in range(2)]
        self.query, self.key, self.value = map(heads, [shape.heads, *[shape.key_heads] * 2])
        self.output = layers.EinsumDense("bquh,uhm->bqm", (1, shape.width), dtype=policy)
        self.gate, self.up, self.down = map(dense, [shape.hidden, shape.hidden, shape.width])
        self.projections = [self.query, self.key, self.value, self.output]
        self.projections += [self.gate, self.up, self.down]
        for layer in *self.norms, self.query, self.key, self.value, self.gate, self.up:
            layer.build((None, 1, shape.width))
        self.output.build((None, 1, shape.heads, shape.head_size))
        self.down.build((None, 1, shape.hidden))

    def __call__(self, x: Any, cache: Any, position: Any) -> tuple[Any, Any]:
        shape, start = self.shape, [0, position, 0, 0]
        h = self.norms[0](x)
        keys = ops.slice_update(cache[:, 0], start, rotated(self.key(h), position))
        values = ops.slice_update(cache[:, 1], start, self.value(h))
        cache = ops.stack([keys, values], axis=1)
        keys, values = (ops.repeat(t, shape.heads // shape.key_heads, 2) for t in (keys, values))
        scores = ops.einsum("bquh,bkuh->buqk", rotated(self.query(h), position), keys)
        scores = ops.cast(scores * shape.head_size**-0.5, "float32")
        weights = ops.softmax(ops.where(ops.arange(shape.length) <= position, scores, -1e9))
        x = x + self.output(ops.einsum("buqk,bkuh->bquh", ops.cast(weights, x.dtype), values))
        h = self.norms[1](x)
        gate = ops.cast(ops.silu(ops.cast(self.gate(h), "float32")), x.dtype)
        return x + self.down(gate * self.up(h)), cache


class Decoder:
    """With random weights of `dtype`, which Keras quantises if there is a `mode`."""

    def __init__(self, shape: Shape, dtype: str, mode: str | None = None) -> None:
        self.shape, self.dtype = shape, dtype
        self.embedding = layers.Embedding(shape.vocabulary, shape.width, dtype=dtype)
        self.norm = layers.RMSNormalization(dtype=dtype)
        self.head = layers.Dense(shape.vocabulary, use_bias=False, dtype=dtype)
        for layer in self.embedding, self.norm, self.head:
            layer.build((None, 1, shape.width))
        first = Block(shape, dtype, dtype)
        for layer in [*first.projections, self.head] if mode else []:
            layer.quantize(mode)
        # Keras quantises on the host, which would take minutes for all blocks.
        self.blocks = [first, *(self._copy_of(first) for _ in range(shape.depth - 1))]

    def _copy_of(self, block: Block) -> Block:
        copy = Block(self.shape, self.dtype, block.query.dtype_policy)
        for ours, theirs in zip(copy.projections, block.projections, strict=True):
            for weight, original in zip(ours.weights, theirs.weights, strict=True):
                # The sum has memory of its own, which a plain assignment might share.
                weight.assign(original + ops.zeros((), original.dtype))
        return copy

    def weights_read_whole(self) -> list[keras.Variable]:
        parts = [part for block in self.blocks for part in block.projections + block.norms]
        return [weight for layer in (*parts, self.norm, self.head) for weight in layer.weights]

    def cache_shape(self, batch: int) -> tuple[int, ...]:
        shape = self.shape
        return batch, shape.depth, 2, shape.length, shape.key_heads, shape.head_size

    def step(self, ids: Any, cache: Any, position: Any) -> tuple[Any, Any]:
        """The logits that follow one token in each row, and the new cache."""
        x, caches = self.embedding(ids), []
        for i, block in enumerate(self.blocks):
            x, updated = block(x, cache[:, i], position)
            caches.append(updated)
        return self.head(self.norm(x)), ops.stack(caches, axis=1)

    def generate(self, ids: Any, count: Any) -> Any:
        """Writes `count` greedy tokens after the first of each row of `ids`."""
        batch = ids.shape[0]

        def append(i: Any, ids: Any, cache: Any) -> Any:
            logits, cache = self.step(ops.slice(ids, [0, i], [batch, 1]), cache, i)
            return i + 1, ops.slice_update(ids, [0, i + 1], ops.argmax(logits, -1)), cache

        start = ops.array(0, "int32"), ids, ops.zeros(self.cache_shape(batch), self.dtype)
        return ops.while_loop(lambda i, *_: i < count, append, start)[1]
