"""Jobs with attention over text and speech."""

import pkgutil
from typing import Any

import numpy as np

from tf_opencl.benchmarks.race.work import Job, Work, calls, normal, tokens, training, use_policy


def bert(policy: str) -> Job:
    """An encoder of BERT-base's size, on 32 sequences of 128 tokens."""

    def job(stack: str, small: bool) -> Work:
        from keras import Input, Model, layers, optimizers

        use_policy(policy)
        words, width, depth, batch, length = (
            (99, 24, 1, 2, 8) if small else (30522, 768, 12, 32, 128)
        )
        ids = Input((length,), dtype="int32")
        x = layers.Embedding(words, width)(ids)
        for _ in range(depth):
            x = layers.LayerNormalization()(x + layers.MultiHeadAttention(12, width // 12)(x, x))
            h = layers.Dense(width)(layers.Dense(4 * width, "gelu")(x))
            x = layers.LayerNormalization()(x + h)
        model = Model(ids, layers.Dense(2)(x[:, 0]))
        x, y = tokens(words, batch, length), tokens(3, batch) - 1
        return training(stack, model, x, y, optimizers.Adam(1e-5))

    return job


def _block(x: Any, heads: int, causal: bool) -> Any:
    from keras import layers

    width = x.shape[-1]
    h = layers.LayerNormalization()(x)
    attention = layers.MultiHeadAttention(heads, width // heads, dropout=0.1)
    x = x + layers.Dropout(0.1)(attention(h, h, use_causal_mask=causal))
    h = layers.Dense(4 * width, "gelu")(layers.LayerNormalization()(x))
    return x + layers.Dropout(0.1)(layers.Dense(width)(h))


def gpt(stack: str, small: bool) -> Work:
    """Half of GPT-2's depth, with its vocabulary, dropout and a clipped AdamW, in bfloat16."""
    import keras
    from keras import layers

    use_policy("mixed_bfloat16")
    words, width, depth, batch, length = (99, 24, 1, 2, 8) if small else (50257, 768, 6, 4, 1024)
    ids = keras.Input((length,), dtype="int32")
    x = layers.Embedding(words, width)(ids)
    for _ in range(depth):
        x = _block(x, 12, causal=True)
    model = keras.Model(ids, layers.Dense(words)(layers.LayerNormalization()(x)))
    x, y = tokens(words, batch, length), tokens(words, batch, length)
    return training(stack, model, x, y, keras.optimizers.AdamW(1e-5, global_clipnorm=1.0))


def speech(stack: str, small: bool) -> Work:
    """A Conformer that learns letters from eight seconds of sound, under the CTC loss."""
    import keras
    from keras import layers, ops

    batch, samples, width, depth, letters = (
        (2, 8000, 8, 1, 4) if small else (16, 128000, 256, 4, 80)
    )
    sound = keras.Input((samples,))
    x = layers.MelSpectrogram(512, 160, 400, num_mel_bins=80)(sound)
    x = layers.LayerNormalization()(ops.transpose(x, (0, 2, 1)))[..., None]
    for _ in range(2):
        x = layers.Conv2D(width // 4, 3, 2, "same", activation="relu")(x)
    x = layers.Dense(width)(layers.Reshape((x.shape[1], -1))(x))
    for _ in range(depth):
        x = _block(x, 4, causal=False)
        h = ops.glu(layers.Dense(2 * width)(layers.LayerNormalization()(x)))
        h = layers.BatchNormalization()(layers.DepthwiseConv1D(31, padding="same")(h))
        x = x + layers.Dense(width)(ops.silu(h))
    model = keras.Model(sound, layers.Dense(32)(x))
    x, y = normal(batch, samples), tokens(32, batch, letters)
    return training(stack, model, x, y, keras.optimizers.Adam(1e-5), keras.losses.CTC())


def generation(stack: str, small: bool) -> Work:
    """128 greedy tokens from a model of GPT-2's size with a cache, looped as KerasHub loops."""
    from keras import ops

    words, heads, depth, length = (50, 2, 1, 4) if small else (50257, 12, 12, 128)
    width, scale = heads * 64, 0.2 if small else 0.02  # Tiny weights would only repeat the prompt.
    shapes = [(width, 3 * width), (width, width), (width, 4 * width), (4 * width, width)]
    blocks = [[ops.convert_to_tensor(normal(*s) * scale) for s in shapes] for _ in range(depth)]
    table = ops.convert_to_tensor(normal(words, width) * scale)

    def norm(x: Any) -> Any:
        mean, variance = ops.moments(x, [-1], keepdims=True)
        return (x - mean) * ops.rsqrt(variance + 1e-5)

    def generate(ids: Any, table: Any, blocks: Any) -> Any:
        def step(i: Any, ids: Any, cache: Any) -> Any:
            x = ops.take(table, ops.slice(ids, [0, i], [1, 1]), axis=0)
            updated = []
            for layer, (qkv, out, up, down) in enumerate(blocks):
                q, k, v = ops.split(ops.reshape(norm(x) @ qkv, (1, 1, 3 * heads, 64)), 3, axis=2)
                keys = ops.slice_update(cache[:, layer, 0], [0, i, 0, 0], k)
                values = ops.slice_update(cache[:, layer, 1], [0, i, 0, 0], v)
                updated.append(ops.stack([keys, values], 1))
                scores = ops.einsum("bqhd,bkhd->bhqk", q, keys) / 8
                weights = ops.softmax(ops.where(ops.arange(length + 1) <= i, scores, -1e9))
                seen = ops.einsum("bhqk,bkhd->bqhd", weights, values)
                x = x + ops.reshape(seen, (1, 1, width)) @ out
                x = x + ops.gelu(norm(x) @ up) @ down
            best = ops.argmax(ops.einsum("bqd,vd->bqv", norm(x), table), -1)
            ids = ops.slice_update(ids, [0, i + 1], ops.cast(best, "int32"))
            return i + 1, ids, ops.stack(updated, 1)

        def going(i: Any, ids: Any, _: Any) -> Any:
            return ops.logical_not(ops.any(ids < 0))  # No id is negative, so it never ends early.

        cache = ops.zeros((1, depth, 2, length + 1, heads, 64))
        return ops.while_loop(going, step, (ops.array(0, "int32"), ids, cache), length)[1]

    function = pkgutil.resolve_name("jax:jit" if stack == "cuda" else "tensorflow:function")(
        generate
    )
    prompt = tokens(words, 1, length + 1)
    return calls(lambda: np.asarray(function(prompt, table, blocks)), length)
