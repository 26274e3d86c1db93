"""cuDNN's recurrent networks. The CPU has no kernels for them, so the reference is written out
here from cuDNN's equations; tests/test_cudnn_layers.py ties the layout to Keras's layers."""

import dataclasses
import functools
import math

import numpy as np
import tensorflow as tf

from ..rows import Row, data, normal

STEPS, BATCH, INPUTS, UNITS = 3, 2, 5, 4
GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
LENGTHS = data([2, 3])
ops = tf.raw_ops


def _shares(items, count):
    size = len(items) // count
    return [items[i * size : (i + 1) * size] for i in range(count)]


@dataclasses.dataclass
class Network:
    mode: str = "lstm"
    layers: int = 1
    directions: int = 1
    width: int = UNITS
    time_major: bool = True

    def attributes(self):
        direction = "bidirectional" if self.directions == 2 else "unidirectional"
        projection = {"num_proj": self.width} if self.width < UNITS else {}
        order = {} if self.time_major else {"time_major": False}
        return {"rnn_mode": self.mode, "direction": direction, **projection, **order}

    def shapes(self):
        """Of the canonical matrices, and of the biases."""
        gates, matrices = GATES[self.mode], []
        for i in range(self.layers * self.directions):
            inputs = INPUTS if i < self.directions else self.directions * self.width
            matrices += [(UNITS, inputs)] * gates + [(UNITS, self.width)] * gates
            matrices += [(self.width, UNITS)] * (self.width < UNITS)
        return matrices, [(UNITS,)] * (2 * gates * self.layers * self.directions)

    def size(self):
        return sum(math.prod(shape) for shapes in self.shapes() for shape in shapes)

    def split(self, params):
        matrices, biases = self.shapes()
        pieces = tf.split(params, [math.prod(shape) for shape in matrices + biases])
        pieces = [tf.reshape(x, shape) for x, shape in zip(pieces, matrices + biases, strict=True)]
        return pieces[: len(matrices)], pieces[len(matrices) :]

    def tensors(self, width):
        """A sequence of this width, h and c."""

        def tensor(first, last):
            return normal(*((first, BATCH) if self.time_major else (BATCH, first)), last)

        passes = self.layers * self.directions
        c = tensor(passes, UNITS) if self.mode == "lstm" else normal()
        return tensor(STEPS, width), tensor(passes, self.width), c

    def step(self, x, h, c, matrices, biases):
        n = GATES[self.mode]
        sums = [
            tf.matmul(x if i < n else h, matrices[i], transpose_b=True) + biases[i]
            for i in range(2 * n)
        ]
        both = [sums[i] + sums[n + i] for i in range(n)]
        if self.mode == "gru":
            r, z = tf.sigmoid(both[0]), tf.sigmoid(both[1])
            return (1 - z) * tf.tanh(sums[2] + r * sums[5]) + z * h, c
        if self.mode != "lstm":
            return (tf.tanh if self.mode == "rnn_tanh" else tf.nn.relu)(both[0]), c
        c = tf.sigmoid(both[1]) * c + tf.sigmoid(both[0]) * tf.tanh(both[2])
        h = tf.sigmoid(both[3]) * tf.tanh(c)
        return tf.matmul(h, matrices[8], transpose_b=True) if self.width < UNITS else h, c

    def swap(self, x):
        return x if self.time_major else tf.transpose(x, [1, 0, 2])

    def run(self, x, h, c, params, lengths=(STEPS,) * BATCH, **_):
        dtype, has_c, passes = x.dtype, self.mode == "lstm", self.layers * self.directions
        x, h, c, params = (tf.cast(y, tf.float64) for y in (x, h, c, params))
        x, h = self.swap(x), self.swap(h)
        c = self.swap(c) if has_c else h + 0 * c
        matrices, biases = (_shares(items, passes) for items in self.split(params))
        finals = []
        for layer in range(self.layers):
            outputs = []
            for i in range(layer * self.directions, (layer + 1) * self.directions):
                state, output = (h[i], c[i]), [None] * STEPS
                for t in reversed(range(STEPS)) if i % self.directions else range(STEPS):
                    is_live = (t < np.asarray(lengths))[:, None]
                    after = self.step(x[t], *state, matrices[i], biases[i])
                    state = [tf.where(is_live, a, b) for a, b in zip(after, state, strict=True)]
                    output[t] = tf.where(is_live, state[0], 0)
                outputs.append(tf.stack(output))
                finals.append(state)
            x = tf.concat(outputs, 2)
        h, c = (self.swap(tf.stack(states)) for states in zip(*finals, strict=True))
        return [tf.cast(y, dtype) for y in (self.swap(x), h, c if has_c else 0 * tf.reduce_sum(c))]

    def gradients(self, *inputs, count, **_):
        with tf.GradientTape() as tape:
            tape.watch(inputs[:4])
            outputs = self.run(*inputs[:count])
        return tape.gradient(outputs, list(inputs[:4]), list(inputs[count + 3 : count + 6]))

    def inputs(self, version):
        return *self.tensors(INPUTS), normal(self.size(), scale=0.4), *[LENGTHS] * (version == "V3")


def forward(version, network, **options):
    def call(*inputs, **attributes):
        names = "input", "input_h", "input_c", "params", "sequence_lengths"
        op = getattr(ops, f"CudnnRNN{version}")
        return op(**dict(zip(names, inputs, strict=False)), **attributes)[:3]

    options = {"fn": call, "reference": network.run, "tol": 3} | network.attributes() | options
    return Row(f"CudnnRNN{version}", *network.inputs(version), **options)


def backward(version, network):
    inputs, outputs = network.inputs(version), network.tensors(network.directions * network.width)
    reserved = [normal(0)] * (2 if version else 1)
    reference = functools.partial(network.gradients, count=len(inputs))
    options = {"reference": reference, "diff": 0, "tol": 10} | network.attributes()
    return Row(f"CudnnRNNBackprop{version}", *inputs, *outputs, *outputs, *reserved, **options)


def conversions(version, network):
    matrices, biases = network.shapes()
    sizes, attributes = (network.layers, UNITS, INPUTS), network.attributes() | {"diff": 0}
    counts = {"num_params_weights": len(matrices), "num_params_biases": len(biases)}
    return [
        Row(
            f"CudnnRNNParamsToCanonical{version}",
            *sizes,
            normal(network.size()),
            reference=lambda *inputs, **_: network.split(inputs[3]),
            **(counts if version else {"num_params": len(matrices)}),
            **attributes,
        ),
        Row(
            f"CudnnRNNCanonicalToParams{version}",
            *sizes,
            [normal(*shape) for shape in matrices],
            [normal(*shape) for shape in biases],
            reference=lambda *x, **_: tf.concat([tf.reshape(y, [-1]) for y in x[3] + x[4]], 0),
            **attributes,
        ),
        Row(
            "CudnnRNNParamsSize",
            *sizes,
            reference=lambda *_, S, **__: tf.constant([network.size()], S),
            launches=False,
            **attributes,
        ),
    ]


PROJECTED = Network(layers=2, directions=2, width=3)
ROWS = [
    forward("", Network()),
    forward("", Network("rnn_relu", layers=2), slow=True),
    forward("V2", Network("rnn_tanh")),
    forward("V3", Network("gru", directions=2, time_major=False)),
    forward("V3", PROJECTED, slow=True),
    forward("V3", Network("gru", layers=3), is_training=False, dropout=0.5, diff=0, slow=True),
    backward("", Network()),
    backward("V2", Network("rnn_tanh")),
    backward("V3", Network("gru", directions=2, time_major=False)),
    *conversions("", Network("gru", layers=2)),
    *conversions("V2", PROJECTED),
]
