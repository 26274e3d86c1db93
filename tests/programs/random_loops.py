"""Seeded random loops around a random cell, as recurrent layers and decoders have them.

Every value is a matrix of the order of 1, with a row for each of a batch.
"""

import random

import numpy as np
import tensorflow as tf


class Loop:
    """`run` makes the same choices each time that it is traced."""

    def __init__(self, seed):
        self.seed, rng, numbers = seed, random.Random(seed), np.random.default_rng(seed)
        self.rows, self.width = rng.choice([1, 3, 4, 16]), rng.choice([2, 6, 16, 48])
        self.rows_meet = rng.random() < 0.25

        def uniform(*shape):
            return numbers.uniform(-1, 1, shape).astype("f4")

        self.matrix = tf.Variable(uniform(self.width, 2 * self.width) / self.width**0.5)
        self.bias = tf.Variable(uniform(self.width))
        self.total = tf.Variable(uniform(self.rows, self.width))
        self.calls = [
            (uniform(steps, self.rows, self.width), uniform(steps, self.rows, 1) > -0.6)
            for steps in (rng.randint(5, 20), rng.randint(1, 9))
        ]

    def operation(self, rng, x, y, step, keep):
        width = self.width
        choices = [
            lambda: tf.sin(x + y + self.bias),
            lambda: tf.where(keep, x, y),
            lambda: tf.tanh(x @ self.matrix[:, :width] + y),
            lambda: tf.multiply(*tf.split(tf.sigmoid(x @ self.matrix), 2, 1)) + y * 0.5,
            lambda: tf.tanh(tf.matmul(tf.concat([x, y], 1), self.matrix, transpose_b=True)),
            lambda: tf.nn.softmax(x) + y * 0.5,
            lambda: (x - tf.reduce_mean(y, 1, keepdims=True)) * 0.5,
            lambda: tf.pad(x[:, 1:], [[0, 0], [0, 1]]) * 0.5 + y[:, ::-1] * 0.5,
            lambda: tf.sin(x + tf.cast(step % 3, tf.float32)),
            lambda: tf.tanh(tf.einsum("bij,bj->bi", x[:, :, None] * y[:, None], y) / width + x),
        ]
        if self.rows_meet:
            choices += [
                lambda: (x - tf.reduce_mean(y, 0)) * 0.5,
                lambda: tf.sin(x[::-1] + y),
                lambda: tf.sin(tf.cumsum(x, 1) / width + y),
            ]
        return rng.choice(choices)()

    def cell(self, seed, values, step, keep):
        rng, values = random.Random(seed), list(values)
        for _ in range(rng.randint(2, 5)):
            values.append(self.operation(rng, values[-1], rng.choice(values), step, keep))
        return values[-1], rng.choice(values), rng.choice(values)

    def counted(self, rng, xs, mask):
        """The host can count its steps. It reads and writes tensor arrays, or subscripts."""
        steps, seed = tf.shape(xs)[0], rng.random()
        backwards, has_arrays = rng.random() < 0.3, rng.random() < 0.7
        inputs = tf.TensorArray(tf.float32, steps, clear_after_read=False).unstack(xs)

        def body(step, first, second, outputs):
            at = steps - 1 - step if backwards else step
            x = inputs.read(at) if has_arrays else xs[at]
            first, second, y = self.cell(seed, [x, second, first], step, mask[at])
            return step + 1, first, second, outputs.write(at, y)

        outputs = tf.TensorArray(tf.float32, steps, element_shape=xs.shape[1:])
        start = 0, tf.zeros_like(xs[0]), xs[0], outputs
        _, first, second, outputs = tf.while_loop(lambda step, *_: step < steps, body, start)
        return rng.choice([[first], [second, outputs.stack()], [outputs.stack()[-1], first]])

    def stopping(self, rng, xs, mask):
        """It ends at a place in the data, and fills a cache up to there."""
        seed, is_nested, writes, branches = rng.random(), *(rng.random() < 0.5 for _ in range(3))
        steps = tf.shape(xs)[0]

        def body(step, missed, state, cache):
            state, other, y = self.cell(seed, [xs[step], state], step, mask[step])
            if is_nested:
                inner = lambda i, z: (i + 1, self.cell(seed + 1, [other, z], i, mask[step])[0])
                state = tf.while_loop(lambda i, _: i < 6, inner, (0, state))[1]
            if branches:
                state = tf.cond(mask[step, -1, 0], lambda: tf.sin(state + y), lambda: state * 0.5)
            if writes:
                self.total.assign_add((y - self.total) * 0.5)
            cache = tf.tensor_scatter_nd_update(cache, [[step]], y[None])
            return step + 1, missed + tf.cast(~mask[step, 0, 0], tf.int32), state, cache

        goes_on = lambda step, missed, *_: (step < steps) & (missed < 2)
        return list(tf.while_loop(goes_on, body, (0, 0, xs[0], tf.zeros_like(xs))))

    def run(self, xs, mask):
        rng = random.Random(self.seed)
        if self.seed % 3 == 2:
            return self.stopping(rng, xs, mask)
        with tf.GradientTape() as tape:
            tape.watch(xs)
            results = self.counted(rng, xs, mask)
            loss = tf.add_n([tf.reduce_sum(tf.sin(y)) for y in results])
        sources = [xs, self.matrix, self.bias]
        return results + tape.gradient(loss, sources, unconnected_gradients="zero")


def run_loop(seed):
    """Without the device it runs eagerly: stock graphs leave the results of a few seeds dead."""
    loop = Loop(seed)
    signature = [tf.TensorSpec([None, *x.shape[1:]], x.dtype) for x in loop.calls[0]]
    function = tf.function(loop.run, input_signature=signature, autograph=False)
    if not tf.config.list_logical_devices("OPENCL"):
        function = lambda *call: loop.run(*map(tf.constant, call))
    return [function(*call) for call in loop.calls], loop.total
