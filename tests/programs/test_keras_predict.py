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


def test_outputs_go_to_the_host():
    with Process(with_package=True, TF_OPENCL_MEMORY_LIMIT="32M") as small:
        assert_as_stock(more_than_32_mib, ours=small)


@pytest.mark.slow
def test_ragged_results():
    assert_as_stock(batches_of_other_widths)
