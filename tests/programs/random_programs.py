"""Seeded random programs with variables, conditions, loops and tensor arrays, nested in each other.

Every value is a 3x3 matrix of the order of 1. No predicate depends on the last bits of a float:
each is made from counters and from `flags`, a tensor of whole numbers.
"""

import random

import numpy as np
import tensorflow as tf

SHAPE = (3, 3)
CALLS = 3


class Program:
    """`run` makes the same choices each time that it is traced."""

    def __init__(self, seed, writes):
        self.seed, self.writes = seed, writes
        numbers = np.random.default_rng(seed)
        self.variables = [tf.Variable(numbers.uniform(-1, 1, SHAPE).astype("f4")) for _ in range(2)]
        self.calls = [
            (numbers.uniform(-1, 1, SHAPE).astype("f4"), numbers.integers(0, 4, 4).astype("f4"))
            for _ in range(CALLS)
        ]

    def run(self, x, flags):
        self.flags = flags
        if self.writes:
            return [self.block(self.seed, x, 0, depth=2)]
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = self.block(self.seed, x, 0, depth=2)
        gradients = tape.gradient(y, [x, *self.variables], unconnected_gradients="zero")
        return [y, *map(tf.convert_to_tensor, gradients)]

    def block(self, seed, x, counter, depth):
        rng, values = random.Random(seed), [x]
        kinds = [self.arithmetic, self.product, self.read] + [self.write] * 2 * self.writes
        if depth:
            kinds += [self.condition, self.condition, self.case, self.loop, self.scan, self.rows]
        for _ in range(rng.randint(1, 2) + depth):
            statement, other = rng.choice(kinds), rng.choice(values)
            values.append(statement(random.Random(rng.random()), values[-1], other, counter, depth))
        return values[-1]

    def inner(self, rng, depth):
        seed = rng.random()
        return lambda x, counter: self.block(seed, x, counter, depth - 1)

    def number(self, rng, counter):
        """From 0 to 3."""
        flag = tf.cast(self.flags[rng.randrange(4)], tf.int32)
        return rng.choice([flag, flag + counter, tf.convert_to_tensor(counter + 1)]) % 4

    def arithmetic(self, rng, x, y, counter, _):
        return rng.choice(
            [
                lambda: tf.sin(x + y),
                lambda: x * tf.tanh(y),
                lambda: x - tf.reduce_mean(y, rng.randrange(2), keepdims=True) * 0.5,
                lambda: tf.transpose(x) * 0.5 + tf.nn.softmax(y),
                lambda: tf.sin(tf.cumsum(x, rng.randrange(2)) + tf.cast(counter, tf.float32)),
                lambda: x * 0.5 + y[self.number(rng, counter) % 3] * 0.5,
                lambda: tf.sin(tf.tensor_scatter_nd_add(x, [[rng.randrange(3)]], y[:1])),
            ]
        )()

    def product(self, rng, x, y, *_):
        return tf.tanh(x @ rng.choice([y, *self.variables]) * 0.5)

    def read(self, rng, x, *_):
        variable = rng.choice(self.variables)
        return tf.sin(x + rng.choice([lambda: variable, lambda: tf.gather(variable, [2, 0, 0])])())

    def write(self, rng, x, *_):
        variable = rng.choice(self.variables)
        before = variable.read_value()
        rng.choice(
            [
                lambda: variable.assign(tf.tanh(x)),
                lambda: variable.assign_add((tf.tanh(x) - variable) * 0.5),
                lambda: variable.assign(tf.transpose(variable)),
                lambda: variable.scatter_update(tf.IndexedSlices(tf.sin(x[:2]), [2, 0])),
                lambda: variable[1].assign(tf.cos(x[0])),
            ]
        )()
        return tf.sin(x + before - variable * 0.5)

    def condition(self, rng, x, y, counter, depth):
        on_device = self.flags[rng.randrange(4)] > 1.5
        predicate = rng.choice([on_device, self.number(rng, counter) > 1])
        first, second = self.inner(rng, depth), rng.choice([self.inner(rng, depth), lambda y, _: y])
        return tf.cond(predicate, lambda: first(x, counter), lambda: second(y, counter))

    def case(self, rng, x, _, counter, depth):
        blocks = [self.inner(rng, depth) for _ in range(3)]
        branches = [lambda block=block: block(x, counter) for block in blocks]
        return tf.switch_case(self.number(rng, counter), branches)

    def loop(self, rng, x, _, counter, depth):
        body, start, rise = self.inner(rng, depth), rng.randint(-1, 1), rng.randint(1, 2)
        limit = rng.choice([rng.randint(0, 3), self.number(rng, counter)])
        step = lambda i, x: (i + rise, tf.ensure_shape(body(x, i), SHAPE))
        return tf.while_loop(lambda i, _: i < limit, step, (start, x))[1]

    def scan(self, rng, x, y, _, depth):
        """A recurrent layer: it reads one tensor array and writes another."""
        body, weights = self.inner(rng, rng.choice([1, depth])), rng.choice(self.variables)
        rows = tf.TensorArray(tf.float32, 3).unstack(y)

        def step(i, state, outputs):
            state = tf.ensure_shape(tf.tanh(body(state, i) @ weights * 0.5 + rows.read(i)), SHAPE)
            return i + 1, state, outputs.write(i, state[0])

        start = 0, x, tf.TensorArray(tf.float32, 3, element_shape=[3])
        _, state, outputs = tf.while_loop(lambda i, *_: i < 3, step, start)
        return (state + outputs.stack()) * 0.5

    def rows(self, rng, x, y, *_):
        if rng.random() < 0.5:
            return tf.map_fn(lambda row: tf.sin(row + y[0]), x)
        return tf.scan(lambda total, row: tf.tanh(total + row), x, reverse=rng.random() < 0.5)


def as_function(seed, writes):
    program = Program(seed, writes)
    function = tf.function(program.run, autograph=False)
    return [function(*call) for call in program.calls], program.variables


def in_session(seed, writes):
    """Each run fetches other tensors of the same graph."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        program = Program(seed, writes)
        feeds = v1.placeholder(tf.float32, SHAPE), v1.placeholder(tf.float32, [4])
        # Only a function orders the reads and writes of a variable.
        results = (tf.function(program.run, autograph=False) if writes else program.run)(*feeds)
        session.run(v1.global_variables_initializer())
        fetches = [results, [results[0] * 2 + 1], [tf.sin(results[-1]) - 1]]
        answers = [session.run(f, {feeds: c}) for f, c in zip(fetches, program.calls, strict=True)]
        return answers, session.run(program.variables)
