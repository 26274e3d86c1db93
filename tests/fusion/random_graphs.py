"""Seeded random programs: views, broadcasts, reductions, products, casts, variables and control
flow. A program's choices depend on ranks and never on sizes, so it takes inputs of any size.
"""

import random

import tensorflow as tf


def unary(rng, x, *_):
    functions = [
        tf.tanh,
        tf.sigmoid,
        tf.nn.relu,
        tf.abs,
        tf.sin,
        tf.negative,
        lambda t: t * 0.5 + 1,
    ]
    return rng.choice(functions)(x)


def binary(rng, x, y, _):
    combine = rng.choice([tf.add, tf.subtract, tf.maximum, lambda a, b: a * tf.tanh(b)])
    return combine(x, y)


def select(_, x, y, state):
    return tf.where(state.mask, x, y)


def cast(rng, x, y, state):
    # Inputs are exact in every type, so that no rounding hangs on the last bit of a sum.
    dtype = rng.choice([tf.float16, tf.bfloat16, tf.int64, tf.int8, tf.bool])
    return x + 0.1 * tf.cast(tf.cast(state.exact * 3.0009765625, dtype), tf.float32)


def reduce(rng, x, y, _):
    function = rng.choice([tf.reduce_mean, tf.reduce_max, tf.reduce_min])
    return y - function(x, rng.sample(range(3), rng.randint(1, 3)), keepdims=True)


def normalize(rng, x, *_):
    mean, variance = tf.nn.moments(x, rng.choice([[2], [0, 1], [1], [0, 2]]), keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 0.5)


def softmax(_, x, y, __):
    return y + tf.nn.softmax(x)


def transpose(rng, x, y, _):
    order = rng.sample(range(3), 3)
    return tf.reshape(tf.transpose(x, order), tf.shape(y))


def shift(rng, x, *_):
    axis = rng.randrange(3)
    if rng.random() < 0.3:
        return tf.reverse(x, [axis])
    before = (slice(None),) * axis
    head, tail = x[(*before, slice(1))], x[(*before, slice(1, None))]
    if rng.random() < 0.5:
        return tf.concat([tail, head], axis)
    return tf.pad(tail, [[0, int(i == axis)] for i in range(3)], constant_values=0.25)


def gather(rng, x, *_):
    axis = rng.randrange(3)
    size = tf.shape(x)[axis]
    return tf.gather(x, tf.range(size) * 3 % size, axis=axis)


def product(_, x, y, __):
    size = tf.cast(tf.size(x) // tf.shape(x)[0], tf.float32)
    return tf.matmul(tf.matmul(x, y, transpose_b=True), tf.tanh(y)) / size


def variable(rng, x, y, state):
    target, other = rng.choice(state.variables), rng.choice(state.variables)
    before = target.read_value()
    rng.choice(
        [
            lambda: target.assign_add(0.1 * x),
            lambda: target.assign(0.5 * tf.reverse(before, [rng.randrange(3)]) + x),
            lambda: target.assign(other.read_value()),
            lambda: target.assign_sub(tf.nn.softmax(before)),
            lambda: target.scatter_add(tf.IndexedSlices(x[:1], [0])),
        ]
    )()
    return 0.5 * (rng.choice([before, target.read_value()]) + y)


def condition(rng, x, y, state):
    def branch(seed):
        own = random.Random(seed)
        step = own.choice([unary, binary, variable, condition, product, reduce])
        return lambda: step(random.Random(seed), x, y, state)

    predicate = state.exact[0, 0, 0] > rng.uniform(-1, 1)
    return tf.cond(predicate, branch(rng.random()), branch(rng.random()))


def loop(rng, x, y, state):
    seed, steps = (
        rng.random(),
        [rng.choice([unary, binary, variable]), rng.choice([product, shift])],
    )

    def body(carried, row):
        for step in steps:
            carried = step(random.Random(seed), carried + 0.1 * row, y, state)
        return tf.ensure_shape(carried, x.shape)

    return tf.reduce_mean(tf.scan(body, tf.stack([x, y, -x]), x), axis=0)


STEPS = [unary, binary, binary, select, cast, reduce, normalize, softmax, transpose, shift, gather]
STEPS += [product, variable, variable, condition, loop]


class Program:
    def __init__(self, seed, variables, length=12):
        self.seed, self.variables, self.length = seed, variables, length

    def __call__(self, a, b):
        rng = random.Random(self.seed)
        self.exact, self.mask = a, a > b
        values = [a, b]
        for _ in range(self.length):
            x, y = rng.choice(values[-3:]), rng.choice(values)
            values.append(tf.ensure_shape(rng.choice(STEPS)(rng, x, y, self), a.shape))
        return [values[-1], *rng.sample(values, 2), tf.reduce_mean(values[-2], axis=0)]
