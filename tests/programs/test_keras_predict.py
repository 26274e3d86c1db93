"""`predict` returns more than the device can hold."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from programs.stock import Process, assert_as_stock


def more_than_32_mib():
    class Wide(keras.Model):
        def call(self, x):
            return {"wide": tf.tile(x, [1, 4096]), "rows": tf.RaggedTensor.from_tensor(x * 2)}

    model = Wide()
    found = model.predict(np.arange(3000, dtype="float32")[:, None], batch_size=100, verbose=0)
    is_function = isinstance(model.predict_function, tf.types.experimental.PolymorphicFunction)
    return found["wide"].shape, found["wide"][:, ::1024], found["rows"].flat_values, is_function


def batches_of_other_widths():
    model = keras.Sequential([keras.layers.Rescaling(2.0)])
    rows = tf.data.Dataset.range(1, 4).map(lambda width: tf.ones([2, width]))
    return model.predict(rows, verbose=0).to_list()


def batches_of_every_kind():
    class Mixer(keras.Model):
        def build(self, _):
            self.gain = self.add_weight((), "ones")

        def call(self, x):
            return {"mix": self.gain * x["b"] - tf.cast(x["a"], tf.float32), "same": x["a"]}

    model, found = Mixer(), []
    model.build(None)
    a = np.arange(6, dtype="float32").reshape(3, 2)
    twice = tf.constant(a)
    for batch in [
        {"b": twice, "a": twice},
        {"b": a * 3, "a": a},
        {"a": a * 3, "b": a},
        {"b": a[:2], "a": a[1:]},
        {"b": a.T.copy().T, "a": a.astype("int64")},
    ] * 2:
        found.append(model.predict_on_batch(batch))
        model.gain.assign_add(1)
    return found


def test_each_batch_finds_its_own_trace():
    assert_as_stock(batches_of_every_kind)


def test_outputs_go_to_the_host():
    with Process(with_package=True, TF_OPENCL_MEMORY_LIMIT="32M") as small:
        assert_as_stock(more_than_32_mib, ours=small)


@pytest.mark.slow
def test_ragged_results():
    assert_as_stock(batches_of_other_widths)
