"""Products of few rows against the CPU. The checks want a GPU's kernels."""

import os
import random

import keras
import numpy as np
import tensorflow as tf

import tf_opencl
from tf_opencl.benchmarks.llama_model import Decoder, Shape

DEVICE, REFERENCE = "/OPENCL:0", "/CPU:0"
TOLERANCES = {"float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}


def normal(*shape, dtype="float32", seed=0):
    return tf.cast(np.random.default_rng(seed).standard_normal(shape, np.float32), dtype).numpy()


def assert_close(got, want, tolerance, case=""):
    """Within `tolerance` of the largest element."""
    got, want = np.asarray(got), np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), case
    got, want = got.astype(np.float64), want.astype(np.float64)
    np.testing.assert_allclose(got, want, 0, tolerance * abs(want).max(), err_msg=str(case))


def launches_of(function, *arrays, tolerance=TOLERANCES["float32"], case=""):
    """The kernels of one call, whose results must be the CPU's, and the same every time."""
    traced = tf.function(function, autograph=False)
    with tf.device(REFERENCE):
        expected = tf.nest.flatten(function(*map(tf.constant, arrays)))
    with tf.device(DEVICE):
        arguments = [tf.identity(array) for array in arrays]
        first = tf.nest.flatten(traced(*arguments))
        with tf_opencl.profile() as profile:
            second = tf.nest.flatten(traced(*arguments))
    for got, again, want in zip(first, second, expected, strict=True):
        assert_close(got, want, tolerance, case)
        assert got.numpy().tobytes() == again.numpy().tobytes(), case
    return [event.name for event in profile.events[0] if event.is_kernel]


def normalized(x):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-5)


def check_norm_product_and_residual(rows=1, k=192, n=200, transposed=False):
    def block(x, w, bias, residual):
        return residual + tf.nn.gelu(tf.matmul(normalized(x), w, transpose_b=transposed) + bias)

    w = normal(*((n, k) if transposed else (k, n)), seed=1) / k**0.5
    arrays = normal(rows, k) + 3, w, normal(n, seed=2), normal(rows, n, seed=3)
    names = launches_of(block, *arrays, case=(rows, k, n, transposed))
    # On a small GPU the norm may get a kernel of its own, and so may the sum of the parts of k.
    allowed = [["stream"]]
    if "KERNEL_GROUP_SIZE" in os.environ:
        allowed += [["reduce", "stream"], ["reduce", "stream", "reduce"]]
    assert names in allowed, (rows, k, n, names)


def check_shapes():
    for case in (1, 769, 33), (3, 96, 1000), (16, 130, 48), (2, 1024, 520), (7, 40, 7):
        for transposed in False, True:
            check_norm_product_and_residual(*case, transposed)


def check_long_k():
    for transposed in False, True:
        w = normal(*((6, 70_001) if transposed else (70_001, 6)), seed=1)
        names = launches_of(
            lambda x, w, t=transposed: tf.matmul(tf.tanh(x), w, transpose_b=t), normal(1, 70_001), w
        )
        assert names[-2:] == ["stream", "reduce"]


def check_gate():
    def gated(x, gate, up):
        h = x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True))
        return tf.nn.silu(h @ gate) * (h @ up)

    weights = [normal(96, 160, seed=seed) for seed in (1, 2)]
    assert launches_of(gated, normal(2, 96), *weights) == ["stream"]
    # The gate's product is wanted for itself, so the two can't be one formula.
    launches_of(lambda x, g, u: [x @ g, (x @ g) * (x @ u)], normal(2, 96), *weights)


def check_siblings():
    """Products with the same rows share a launch, in a loop too, and keep their own scalars."""

    def project(x, a, b, c, *weights):
        return [normalized(x) @ w * scale for w, scale in zip(weights, [a, b, c], strict=True)]

    def repeat(x, *weights):
        def step(i, x):
            q, k, v = (normalized(x) @ w for w in weights)
            return i + 1, q + tf.concat([k, v], -1)

        return tf.while_loop(lambda i, _: i < 40, step, (0, x))[1]

    weights = [normal(512, n, seed=seed) / 64 for seed, n in enumerate([512, 256, 256])]
    scalars = np.float32([2, -3, 5])
    assert launches_of(project, normal(1, 512), *scalars, *weights).count("stream") == 1
    assert launches_of(repeat, normal(1, 512), *weights, tolerance=1e-3).count("stream") <= 41


def check_results_that_move():
    """A work-item has only its own results of a product, and only its own matrix's statistics."""

    def crossed(x, gate, up):
        gated = x @ gate
        return (x @ up) * tf.reverse(gated, [-1]) * gated

    def scaled_before(x, w, _):
        return (x * tf.reverse(tf.reduce_max(x, -1, keepdims=True), [0])) @ w

    def scaled_after(x, w, _):
        top = tf.reduce_max(x, -1, keepdims=True)
        return ((x * top) @ w) * tf.reverse(top, [0])

    for function in crossed, scaled_before, scaled_after:
        launches_of(function, normal(3, 2, 40), *normal(2, 3, 40, 24, seed=1), case=function)


def check_attention(keys=77, launches=1):
    """Two queries' heads share each head of keys, and the cache's newest row is still to come."""

    def attend(query, cache, new, position):
        is_new = tf.range(keys, dtype=tf.float32)[:, None, None] == position
        k, v = (tf.repeat(tf.where(is_new, new[i], cache[i]), 2, axis=2) for i in (0, 1))
        scores = tf.einsum("bqhd,bkhd->bhqk", query, k) / 8
        weights = tf.nn.softmax(
            tf.where(tf.range(keys, dtype=tf.float32) <= position, scores, -1e9)
        )
        return tf.einsum("bhqk,bkhd->bqhd", weights, v)

    arrays = normal(2, 1, 4, 64), normal(2, 2, keys, 2, 64, seed=1), normal(2, 2, 1, 2, 64, seed=2)
    assert launches_of(attend, *arrays, np.float32(keys - 9)) == ["stream"] * launches


def check_projection_after_attention(heads=3, width=200, dtype="float32"):
    """The next stream adds up the heads' terms, so that two launches do all."""

    def layer(x, query, keys, values, out, bias, up):
        weights = tf.nn.softmax(tf.einsum("bqhd,bkhd->bhqk", query, keys) / 8)
        seen = tf.einsum("bhqk,bkhd->bqhd", weights, values)
        x += tf.einsum("bqhd,hdm->bqm", seen, out) + bias
        return x + normalized(x) @ up

    shapes = [(1, 1, width), (1, 1, heads, 64), *[(1, 37, heads, 64)] * 2]
    shapes += [(heads, 64, width), (width,), (width, width)]
    arrays = [normal(*shape, dtype=dtype, seed=seed) for seed, shape in enumerate(shapes)]
    names = launches_of(layer, *arrays, tolerance=TOLERANCES[dtype], case=(heads, width, dtype))
    assert names == ["stream"] * 2, names


def check_projections_after_attention():
    for case in (2, 33), (12, 768), (16, 1024, "bfloat16"):
        check_projection_after_attention(*case)


def check_keras_attention():
    """Its scores are the keys times the query."""
    with tf.device(REFERENCE):
        layer = keras.layers.MultiHeadAttention(4, 32)
        layer.build((None, 1, 96), (None, 40, 96))

    def attend(query, keys, values, mask):
        return layer._compute_attention(query, keys, values, mask > -1)[0]

    for batch in 1, 3:
        arrays = normal(batch, 1, 4, 32), *normal(2, batch, 40, 4, 32, seed=1), normal(batch, 1, 40)
        assert launches_of(attend, *arrays) == ["stream"]


def check_attention_to_many_keys():
    check_attention(keys=2050, launches=2)


def check_quantized_layer(mode="int4", dtype="float32", rows=1, shuffled=False):
    outputs = []
    for device in REFERENCE, DEVICE:
        with tf.device(device):
            layer = keras.layers.Dense(96, "relu", dtype=dtype)
            layer.build((None, 400))
            if not outputs:
                layer.set_weights([normal(400, 96, seed=1) / 20, normal(96, seed=2)])
            layer.quantize(mode)
            if not outputs and shuffled:  # As methods that reorder the rows leave it.
                layer.g_idx.assign(np.roll(layer.g_idx.numpy(), 5))
            if not outputs:
                weights = layer.get_weights()
            layer.set_weights(weights)
            call, x = tf.function(layer), tf.identity(normal(rows, 400, dtype=dtype))
            call(x)  # The first call may probe the device.
            with tf_opencl.profile() as profile:
                outputs.append(call(x).numpy())
    assert_close(outputs[1], outputs[0], TOLERANCES[dtype], (mode, dtype, rows))
    kernels = [row.kernel for row in profile.rows("kernel") if not row.bytes]
    assert kernels == ["stream"], (mode, dtype, rows, kernels)


def check_quantized_layers():
    for mode in "int8", "int4", "float8":
        for dtype, rows in ("float32", 8), ("bfloat16", 1):
            check_quantized_layer(mode, dtype, rows)
    check_quantized_layer(shuffled=True)


def check_int4_at_any_magnitude():
    """The quick way through denormals must notice the rows that it can't take."""
    layer = keras.layers.Dense(96, use_bias=False)
    layer.build((None, 400))
    layer.set_weights([normal(400, 96, seed=1)])
    layer.quantize("int4")
    with tf.device(REFERENCE):
        exact = layer(np.eye(400, dtype=np.float32)).numpy().astype(np.float64)
    call = tf.function(layer)
    rows = [normal(1, 400) * np.float32(2.0**power) for power in (-110, -70, -64, 0, 20, 27, 100)]
    rows += [np.where(np.arange(400) % 64 < 40, 0, rows[3])]
    for special in np.inf, np.nan, 1e30:
        rows += [np.where(np.arange(400) == 130, np.float32(special), rows[3])]
    for x in [*rows, 0 * rows[3]]:
        with np.errstate(invalid="ignore"):
            want = (x[0, :, None] * exact).sum(0)
        scale = abs(np.nan_to_num(want, posinf=0, neginf=0)).max()
        np.testing.assert_allclose(call(x).numpy()[0], want, 0, TOLERANCES["float32"] * scale)


def check_quantized_embeddings():
    """The table also serves as the last product's weights, in the other layout."""
    if not hasattr(keras.layers, "ReversibleEmbedding"):
        return
    for mode in "int8", "int4":
        outputs, weights = [], None
        for device in REFERENCE, DEVICE:
            with tf.device(device):
                table = keras.layers.ReversibleEmbedding(301, 256)
                table.build()
                table.quantize(mode)
                table.set_weights(weights := weights or table.get_weights())
                call = tf.function(lambda x, table=table: table(x, reverse=True))
                x = tf.identity(normal(1, 1, 256))
                call(x)
                with tf_opencl.profile() as profile:
                    outputs.append(call(x).numpy())
        assert_close(outputs[1], outputs[0], TOLERANCES["float32"], mode)
        assert profile.launches == 1


def check_decoder(mode=None, dtype="float32"):
    shape = Shape(vocabulary=300, width=256, hidden=384, depth=3, heads=4, key_heads=2, length=24)
    results, weights = [], None
    for device in REFERENCE, DEVICE:
        with tf.device(device):
            keras.utils.set_random_seed(0)
            model = Decoder(shape, dtype, mode)
            if mode == "int4":  # One of many checks of the groups fails.
                groups = model.blocks[1].key.g_idx
                groups.assign(np.roll(groups.numpy(), 5))
            variables = model.weights_read_whole() + model.embedding.weights
            weights = weights or [variable.numpy() for variable in variables]
            for variable, value in zip(variables, weights, strict=True):
                variable.assign(value)
            step, cache = tf.function(model.step), normal(*model.cache_shape(1), dtype=dtype)
            arguments = tf.constant([[7]]), tf.identity(cache), tf.constant(11)
            with tf_opencl.profile() as profile:
                results.append([x.numpy() for x in step(*arguments)])
    # Where activations are quantised, a last bit can move one of them by a whole step.
    tolerance = TOLERANCES["bfloat16" if mode == "int8" else dtype]
    for got, want in zip(results[1], results[0], strict=True):
        assert_close(got, want, tolerance, (mode, dtype))
    streams = sum(row.count for row in profile.rows("kernel") if row.kernel == "stream")
    assert streams == (5 if mode else 4) * shape.depth + 1, profile.table()
    assert profile.launches <= streams + 6, profile.table()


def check_decoders():
    for mode, dtype in (
        (None, "float32"),
        (None, "bfloat16"),
        ("int8", "float32"),
        ("int4", "float32"),
    ):
        check_decoder(mode, dtype)


def check_random_product(seed):
    """Rows, weights and results that are each computed in some way."""
    rng = random.Random(int(seed))
    batch = rng.choice([(), (), (3,)])
    m, k, n = (
        rng.choice([1, 1, 2, 5, 16]),
        rng.choice([24, 64, 131, 640]),
        rng.choice([16, 50, 264]),
    )
    stored, transposed = (
        rng.choice(["float32", "float16", "bfloat16", "int8", "uint8"]),
        rng.random() < 0.5,
    )
    before = rng.choice(
        [
            tf.identity,
            normalized,
            tf.nn.softmax,
            lambda x: x - tf.reduce_min(x, -2, keepdims=True) / 2,
            lambda x: tf.concat([normalized(x)[..., 1:], x[..., :1]], -1),
        ]
    )
    convert = rng.choice(
        [
            lambda w, scale: w,
            lambda w, scale: w * scale,
            lambda w, scale: (w - 3) / (2 + tf.abs(scale)),
            lambda w, scale: w * tf.gather(scale, tf.range(scale.shape[0]) // 8),
            lambda w, scale: tf.pad(
                w[..., 2:], [[0, 0]] * (w.ndim - 1) + [[1, 1]], constant_values=1
            ),
        ]
    )
    after = rng.choice(
        [
            lambda y, x, again: y,
            lambda y, x, again: [y, tf.nn.relu(y)],
            lambda y, x, again: y * tf.reduce_max(x, -1, keepdims=True),
            lambda y, x, again: y * again(),
            lambda y, x, again: normalized(y) - again(),
        ]
    )

    def program(x, w, other, scale):
        def product(w):
            return tf.matmul(
                before(x), convert(tf.cast(w, "float32"), scale), transpose_b=transposed
            )

        return after(product(w), x, lambda: product(other))

    shape = (*batch, *((n, k) if transposed else (k, n)))
    if "int" in stored:
        weights = np.random.default_rng(0).integers(256, size=(2, *shape)).astype(stored)
    else:
        weights = normal(2, *shape, dtype=stored, seed=1)
    arrays = normal(*batch, m, k), *weights, normal(shape[-1], seed=2)
    launches_of(program, *arrays, tolerance=1e-4, case=seed)


def check_random_products(first, count):
    for seed in range(int(first), int(first) + int(count)):
        check_random_product(seed)


def check_quickly(_runtime=None):
    check_norm_product_and_residual()
    check_attention()
    check_projection_after_attention()
    check_quantized_layer()
    check_random_products(0, 2)
