"""The CudnnRNN ops give the answers of Keras's layers, from weights in the order that Keras
hands to cuDNN. tests/parity compares them with cuDNN's equations."""

import keras
import numpy as np
import pytest
import tensorflow as tf

ops = tf.raw_ops
RNG = np.random.default_rng(0)
X = RNG.standard_normal((3, 2, 5), "float32")
ZEROS = np.zeros((1, 2, 4), "float32")


def packed(mode, kernel, recurrent, bias):
    order = [0, 1, 2, 3] if mode == "lstm" else [1, 0, 2]
    biases = bias if mode == "gru" else [bias * 0, bias]
    parts = [np.split(w, len(order)) for w in (kernel.T, recurrent.T, *biases)]
    return np.concatenate([gates[i].ravel() for gates in parts for i in order])


@pytest.mark.parametrize(("mode", "kind"), [("lstm", keras.layers.LSTM), ("gru", keras.layers.GRU)])
def test_a_keras_layer(mode, kind):
    with tf.device("/CPU:0"):
        layer = kind(4, return_sequences=True, bias_initializer="normal")
        want = layer(X.swapaxes(0, 1)).numpy().swapaxes(0, 1)
    params = packed(mode, *layer.get_weights())
    got = ops.CudnnRNN(input=X, input_h=ZEROS, input_c=ZEROS, params=params, rnn_mode=mode)
    np.testing.assert_allclose(got.output, want, atol=2e-3)  # A card may use TF32.


def test_dropout_between_layers_has_the_gradient_of_the_mask_that_it_drew():
    # Both layers pass positive inputs on, so the output is the mask times the input.
    eye = np.eye(16, dtype="float32").ravel()
    params = np.concatenate([eye, eye * 0, eye, eye * 0, np.zeros(64, "float32")])
    x, h = tf.ones((2, 32, 16)), tf.zeros((2, 32, 16))
    masks = []
    for _ in range(2):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = ops.CudnnRNN(
                input=x, input_h=h, input_c=0.0, params=params, rnn_mode="rnn_relu", dropout=0.5
            ).output
        np.testing.assert_array_equal(tape.gradient(y, x), y)
        masks.append(y.numpy())
    assert set(masks[0].flat) == {0, 2} and 0.85 < masks[0].mean() < 1.15
    assert (masks[0] != masks[1]).any()


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"params": np.zeros(175, "float32")}, tf.errors.InvalidArgumentError),
        ({"input_h": ZEROS[:, :1]}, tf.errors.InvalidArgumentError),
        ({"input": X[0]}, tf.errors.InvalidArgumentError),
        ({"direction": "bidirectional"}, tf.errors.InvalidArgumentError),
        ({"input_mode": "skip_input"}, tf.errors.UnimplementedError),
    ],
)
def test_a_bad_argument(change, error):
    good = {"input": X, "input_h": ZEROS, "input_c": ZEROS, "params": np.zeros(176, "float32")}
    with pytest.raises(error):
        ops.CudnnRNN(**good | change)
