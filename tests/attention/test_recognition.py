"""Attention as users write it is fused, and gives the CPU's answers and gradients."""

import keras
import numpy as np
import processes
import pytest
import tensorflow as tf

import tf_opencl

BATCH, HEADS, QUERIES, KEYS, DEPTH = 2, 4, 96, 138, 32
# Of the error's norm. The CPU itself rounds half types after every op.
TOLERANCES = {"float32": 1e-5, "mixed_float16": 4e-3, "mixed_bfloat16": 3e-2}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def up_to(lengths, size):
    return np.arange(size) < np.array(lengths)[:, None]


def keras_layer(make, **options):
    def build():
        layer = make()
        x, y = normal(BATCH, QUERIES, 24), normal(BATCH, KEYS, 24, seed=1)
        layer.build(x.shape, y.shape)
        for seed, weight in enumerate(layer.trainable_weights):
            weight.assign(normal(*weight.shape, seed=seed) / 5)
        return lambda x, y: layer(x, y, training=True, **options), [x, y]

    return build


def multi_head(dropout=0.0, **options):
    return keras_layer(
        lambda: keras.layers.MultiHeadAttention(HEADS, DEPTH, dropout=dropout, seed=1), **options
    )


def dot_product(key_heads=HEADS, **options):
    def attend(*inputs):
        dtype = keras.config.dtype_policy().compute_dtype
        return keras.ops.dot_product_attention(*(tf.cast(x, dtype) for x in inputs), **options)

    shapes = [(QUERIES, HEADS), (KEYS, key_heads), (KEYS, key_heads)]
    return lambda: (attend, [normal(BATCH, *x, DEPTH, seed=i) for i, x in enumerate(shapes)])


def by_hand(finish, keys=KEYS):
    def attend(query, key, value):
        return finish(tf.matmul(query, key, transpose_b=True) / DEPTH**0.5, value)

    sizes = list(enumerate([QUERIES, keys, keys]))
    return lambda: (attend, [normal(BATCH, HEADS, size, DEPTH, seed=i) for i, size in sizes])


def with_mask_added(mask):
    return by_hand(lambda logits, value: tf.nn.softmax(logits + mask) @ value)


def drop_weights(logits, value):
    return tf.nn.experimental.stateless_dropout(tf.nn.softmax(logits), 0.3, [1, 2]) @ value


def values_from_largest(logits, value):
    largest = tf.stop_gradient(tf.reduce_max(logits, -1, keepdims=True))
    return tf.nn.softmax(logits) @ (value * tf.reduce_mean(largest))


PADDING = {"query_mask": up_to([QUERIES, 50], QUERIES), "value_mask": up_to([7, 100], KEYS)}
SOME_ROWS_EMPTY = (normal(BATCH, 1, QUERIES, KEYS) > 0) & (normal(QUERIES, 1) > -1)

FUSED = {
    "masks_and_dropout": multi_head(0.2, use_causal_mask=True, **PADDING),
    "empty_rows_and_bias": dot_product(mask=SOME_ROWS_EMPTY, bias=normal(1, HEADS, QUERIES, KEYS)),
    "plain": multi_head(),
    "causal": multi_head(use_causal_mask=True),
    "padding": multi_head(**PADDING),
    "dropout": multi_head(0.1),
    "grouped_keys": dot_product(key_heads=2, is_causal=True),
    "grouped_layer": keras_layer(
        lambda: keras.layers.GroupQueryAttention(DEPTH, HEADS, 2, dropout=0.1, seed=1)
    ),
    "starts_at_minus_infinity": with_mask_added(np.where(np.arange(KEYS) < 130, -np.inf, 0)),
    "dropout_in_whole_words": by_hand(drop_weights, keys=128),
    "nan_rows": with_mask_added(np.where(np.arange(QUERIES)[:, None] == 3, -np.inf, 0)),
    "capped": by_hand(lambda logits, value: tf.nn.softmax(2 * tf.tanh(logits / 2)) @ value),
}
STORED = {
    "needs_the_largest_first": by_hand(values_from_largest),
    "weights_returned": by_hand(lambda x, value: tf.concat([tf.nn.softmax(x) @ value, x], -1)),
    "squared_weights": by_hand(lambda logits, value: tf.nn.softmax(logits) ** 2 @ value),
}


def step_of(function):
    @tf.function
    def step(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            output = tf.cast(function(*inputs), tf.float32)
        positions = tf.reshape(tf.range(tf.size(output)), tf.shape(output))
        slopes = tf.sin(tf.cast(positions, tf.float32))
        return [output, *tape.gradient(output, inputs, slopes)]

    return step


def results_on(device, build):
    with tf.device(device):
        function, inputs = build()
        with tf_opencl.profile() as profile:
            results = step_of(function)(*map(tf.identity, inputs))
    chains = sum(row.count for row in profile.rows() if row.kernel.startswith("chain"))
    return [x.numpy() for x in results], chains


def compare(policy, *names):
    keras.mixed_precision.set_global_policy(policy)
    tf.config.experimental.enable_tensor_float_32_execution(False)
    for name in names:
        build = (FUSED | STORED)[name]
        (results, chains), (expected, _) = (results_on(x, build) for x in ("OPENCL:0", "CPU:0"))
        assert chains == (3 if name in FUSED else 0), (name, chains)
        for got, want in zip(results, expected, strict=True):
            np.testing.assert_array_equal(np.isnan(got), np.isnan(want), name)
            error, size = (np.linalg.norm(np.nan_to_num(x)) for x in (got - want, want))
            assert error <= TOLERANCES[policy] * size, (name, error, size)


KERAS = list(FUSED)[:8]


@pytest.mark.parametrize(
    ("policy", "names"),
    [
        ("float32", ["empty_rows_and_bias", "starts_at_minus_infinity", "needs_the_largest_first"]),
        ("mixed_float16", ["masks_and_dropout"]),
        pytest.param("float32", [*FUSED, *STORED], marks=pytest.mark.slow),
        pytest.param("mixed_float16", KERAS, marks=pytest.mark.slow),
        pytest.param("mixed_bfloat16", KERAS, marks=pytest.mark.slow),
    ],
)
def test_matches_the_cpu(policy, names):
    processes.run(compare, policy, *names, TF_OPENCL_FUSED_ATTENTION="1")


def compare_peaks(variant):
    layer = keras.layers.MultiHeadAttention(2, 16, dropout=0.1 if "dropout" in variant else 0)
    layer.build((1, None, 16), (1, None, 16))

    def attend(x):
        masks = dict.fromkeys(["query_mask", "value_mask"], x[..., 0] > -2)
        return layer(x, x, use_causal_mask=True, training=True, **masks if "pad" in variant else {})

    def peak(length):
        shape = [None if "any length" in variant else size for size in (1, length)] + [16]
        step = step_of(attend).get_concrete_function(tf.TensorSpec(shape))
        x = tf.identity(normal(1, length, 16))
        tf.config.experimental.reset_memory_stats("OPENCL:0")
        step(x)
        return tf.config.experimental.get_memory_info("OPENCL:0")["peak"]

    short, long = peak(512), peak(2048)
    assert long <= 4 * short and long < 2048 * 2048, (short, long)


@pytest.mark.parametrize(
    "variant",
    [
        "causal",
        pytest.param("padding, dropout", marks=pytest.mark.slow),
        pytest.param("padding, dropout, any length", marks=pytest.mark.slow),
        pytest.param("padding, any length", marks=pytest.mark.slow),
    ],
)
def test_memory_is_linear_in_the_length(variant):
    processes.run(compare_peaks, variant, TF_OPENCL_FUSED_ATTENTION="1")
