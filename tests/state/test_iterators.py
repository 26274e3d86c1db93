"""Data sets that deliver their elements to the device."""

import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, strictly_on
from tensorflow.python.data.experimental.ops import prefetching_ops, testing

from .sessions import v1

FLOATS = np.arange(12, dtype="float32").reshape(4, 3)
INTEGERS = np.arange(4, dtype="int32")


def source():
    return tf.data.Dataset.from_tensor_slices((FLOATS, INTEGERS, INTEGERS.astype(str)))


def copied():
    return source().apply(tf.data.experimental.copy_to_device(DEVICE))


def prefetched():
    return source().apply(tf.data.experimental.prefetch_to_device(DEVICE))


def assert_delivers(elements, floats=FLOATS):
    got = [np.stack(column) for column in zip(*elements, strict=True)]
    np.testing.assert_array_equal(got[0], floats)
    np.testing.assert_array_equal(got[1], INTEGERS)
    assert list(got[2]) == [b"0", b"1", b"2", b"3"]


@pytest.mark.parametrize("make", [copied, prefetched])
def test_epochs(make):
    dataset = make()
    for _ in range(2):
        elements = list(dataset)
        assert all("OPENCL" in x.backing_device for x, *_ in elements)
        assert_delivers((x.numpy(), (i + 0).numpy(), s.numpy()) for x, i, s in elements)


def test_a_function_takes_the_elements():
    iterator = iter(prefetched())

    @tf.function
    def step():
        x, i, _ = next(iterator)
        return x * tf.cast(i, tf.float32)

    np.testing.assert_array_equal([step() for _ in range(3)], (FLOATS.T * INTEGERS).T[:3])
    np.testing.assert_array_equal(iterator.get_next_as_optional().get_value()[0], FLOATS[3])
    assert not iterator.get_next_as_optional().has_value()


def test_stages_on_the_device():
    def plain():
        return tf.data.Dataset.from_tensor_slices(FLOATS)

    dataset = plain().apply(tf.data.experimental.copy_to_device(DEVICE))
    with tf.device(DEVICE):
        dataset = dataset.apply(prefetching_ops.map_on_gpu(lambda x: x * 2))
        dataset = dataset.apply(testing.sleep(1)).with_options(tf.data.Options()).prefetch(1)
    np.testing.assert_array_equal(list(dataset), FLOATS * 2)


def test_a_session():
    with tf.Graph().as_default(), v1.Session() as session:
        iterator = v1.data.make_initializable_iterator(prefetched())
        element = iterator.get_next()
        assert "OPENCL" in element[0].device
        session.run(iterator.initializer)
        assert_delivers(session.run(element) for _ in range(4))
        with pytest.raises(tf.errors.OutOfRangeError):
            session.run(element)


@pytest.mark.parametrize("scope", [None, DEVICE])
def test_other_data_sets_stay_on_the_host(scope):
    with tf.device(scope):
        dataset = source().map(lambda x, *rest: (x + 1, *rest)).prefetch(1).shuffle(1).prefetch(1)
        elements = list(dataset)
        total = tf.function(lambda: dataset.reduce(0, lambda n, element: n + element[1]))()
    assert all("CPU" in x.backing_device for x, *_ in elements)
    assert_delivers(tf.nest.map_structure(lambda x: x.numpy(), elements), FLOATS + 1)
    assert total == 6


@pytest.mark.parametrize(
    "kind", ["AnonymousIterator", "AnonymousIteratorV2", "AnonymousIteratorV3"]
)
def test_the_raw_ops_without_soft_placement(kind):
    ops = tf.raw_ops

    @tf.function(autograph=False)
    def first_element():
        dataset = copied()
        structure = dataset._flat_structure
        with tf.device(DEVICE):
            wrapped = ops.WrapDatasetVariant(input_handle=dataset._variant_tensor)
            variant = ops.UnwrapDatasetVariant(input_handle=wrapped)
            variant = ops.ExperimentalSleepDataset(
                input_dataset=variant, sleep_microseconds=1, **structure
            )
            options = ops.GetOptions(input_dataset=variant)
            variant = ops.FinalizeDataset(input_dataset=variant, **structure)
            handle, *deleters = tf.nest.flatten(getattr(ops, kind)(**structure))
            ops.MakeIterator(dataset=variant, iterator=handle)
            name = ops.IteratorToStringHandle(resource_handle=handle)
            same = ops.IteratorFromStringHandleV2(string_handle=name, **structure)
            first = ops.IteratorGetNextSync(iterator=same, **structure)
            with tf.control_dependencies(first):
                ops.IteratorToStringHandle(resource_handle=handle)  # Keeps the iterator alive.
                for deleter in deleters:
                    ops.DeleteIterator(handle=handle, deleter=deleter)
        return *first, options

    with strictly_on(None):
        x, i, text, options = (y.numpy() for y in first_element())
    assert (list(x), i, text, options) == (list(FLOATS[0]), 0, b"0", b"")
