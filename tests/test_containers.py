"""Tensor lists, optionals and control flow stay on the device in every dtype."""

import collections

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels
from tensorflow.python.ops import list_ops as lists

import tf_opencl
from tf_opencl import kernel_registry

DTYPES = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool"]
DTYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]

ops = tf.raw_ops


def sample(dtype):
    return tf.constant(np.arange(12).reshape(4, 3).astype(tf.as_dtype(dtype).as_numpy_dtype))


def assert_matches_the_cpu(function, dtype):
    with tf.device("/CPU:0"):
        want = function(sample(dtype))
    with tf.device("/OPENCL:0"), tf_opencl.fallbacks(strict=True):
        got = function(sample(dtype))
    for g, w in zip(tf.nest.flatten(got), tf.nest.flatten(want), strict=True):
        assert g.dtype == w.dtype
        np.testing.assert_array_equal(g.numpy(), w.numpy())


def through_lists(x):
    def stacked(handle):
        return lists.tensor_list_stack(handle, x.dtype, element_shape=[3])

    rows = lists.tensor_list_from_tensor(x, [3])
    gaps = lists.tensor_list_scatter(
        x, [5, 0, 2, 3], input_handle=lists.tensor_list_reserve([3], 6, x.dtype)
    )
    pieces = lists.tensor_list_split(x, [None, 3], [1, 0, 3])
    shorter, last = lists.tensor_list_pop_back(rows, x.dtype)
    return [
        stacked(gaps),
        stacked(lists.tensor_list_push_back(shorter, last)),
        stacked(lists.tensor_list_set_item(rows, 0, last)),
        stacked(lists.tensor_list_resize(rows, 6)),
        stacked(lists.tensor_list_concat_lists(rows, gaps, x.dtype)),
        stacked(lists.tensor_list_scatter(x, [1, 0, 3, 2], [3])),
        stacked(ops.TensorListScatter(tensor=x, indices=[1, 0, 3, 2], element_shape=[3])),
        stacked(ops.ZerosLike(x=gaps)),
        lists.tensor_list_gather(gaps, [1, 5], x.dtype),
        lists.tensor_list_get_item(gaps, 1, x.dtype),
        lists.tensor_list_concat(pieces, x.dtype),
        ops.TensorListConcat(input_handle=pieces, element_dtype=x.dtype, element_shape=[None, 3]),
        lists.tensor_list_length(gaps),
        lists.tensor_list_element_shape(gaps, tf.int64),
        x if x.dtype.is_bool else stacked(tf.add_n([gaps, gaps, gaps])),
    ]


def through_optionals(x):
    def value(optional):
        return ops.OptionalGetValue(optional=optional, output_types=[x.dtype], output_shapes=[None])

    some, none = ops.OptionalFromValue(components=[x]), ops.OptionalNone()
    return [
        value(some),
        value(ops.ZerosLike(x=some)),
        x if x.dtype.is_bool else value(tf.add_n([some, some])),
        ops.OptionalHasValue(optional=some),
        ops.OptionalHasValue(optional=none),
    ]


@tf.function(autograph=False)
def through_control_flow(x):
    def body(i, seen, row):
        row = tf.cond(i % 2 == 0, lambda: rows.read(i), lambda: row)
        return i + 1, seen.write(i, row), row

    rows = tf.TensorArray(x.dtype, 4, clear_after_read=False).unstack(x)
    start = 0, tf.TensorArray(x.dtype, 4), rows.read(3)
    return tf.while_loop(lambda i, *_: i < 4, body, start)[1].stack()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("function", [through_lists, through_optionals, through_control_flow])
def test_every_dtype(function, dtype):
    assert_matches_the_cpu(function, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_batch_of_lists(dtype):
    def push(x):
        with tf.device("/CPU:0"):
            handles = tf.stack([lists.empty_tensor_list([3], x.dtype)] * 4)
        handles = lists.tensor_list_push_back_batch(handles, x)
        with tf.device("/CPU:0"):
            return [lists.tensor_list_stack(handle, x.dtype) for handle in tf.unstack(handles)]

    assert_matches_the_cpu(push, dtype)


def test_second_gradients_through_nested_loops_and_branches():
    def inner(j, y):
        return j + 1, tf.cond(j > 0, lambda: y * y, lambda: y + 1)

    def outer(i, y):
        return i + 1, tf.while_loop(lambda j, _: j < 2, inner, (0, y))[1] / 4

    @tf.function(autograph=False)
    def derivatives(x):
        y = tf.while_loop(lambda i, _: i < 2, outer, (0, x))[1]
        first = tf.gradients(y, x)[0]
        return first, tf.gradients(first, x)[0]

    with tf.device("/CPU:0"):
        want = derivatives(sample("float32"))
    with tf.device("/OPENCL:0"):
        np.testing.assert_allclose(derivatives(sample("float32")), want, rtol=1e-5)


def test_lists_of_different_shapes_do_not_add():
    a, b = (lists.tensor_list_from_tensor(tf.ones([2, n]), None) for n in (1, 3))
    for device in ("/CPU:0", "/OPENCL:0"):
        with tf.device(device), pytest.raises(tf.errors.InvalidArgumentError):
            tf.add_n([a, b])


@pytest.mark.parametrize("op", ["TensorListStack", "OptionalGetValue"])
def test_coverage_gives_tensorflow_the_credit(op):
    assert {k.kind for k in kernel_registry.kernels()[op]} == {kernel_registry.Kind.DEFAULT}


def test_the_same_arguments_are_on_the_host_as_in_tensorflows_registrations():
    on_host = collections.defaultdict(set)
    for kernel in kernels.get_all_registered_kernels().kernel:
        if kernel.op.startswith("TensorList") and kernel.device_type in ("OPENCL", "DEFAULT"):
            on_host[kernel.op].add(frozenset(kernel.host_memory_arg))
    assert on_host and not {op: sets for op, sets in on_host.items() if len(sets) > 1}


def row_sums(rows):
    return tf.map_fn(lambda row: tf.reduce_sum(row**2), rows, fn_output_signature=tf.float32)


def scaled_rows(rows):
    scaled = tf.map_fn(lambda row: row * tf.reduce_sum(row), rows)
    return row_sums(scaled) + row_sums(rows)


@pytest.mark.parametrize("function", [row_sums, scaled_rows])
def test_gradients_through_a_map_over_ragged_rows(function):
    def gradient(values):
        with tf.GradientTape() as tape:
            tape.watch(values)
            y = function(tf.RaggedTensor.from_row_lengths(values, [1, 0, 3]))
        return tf.convert_to_tensor(tape.gradient(y, values))

    with tf.device("/CPU:0"):
        want = tf.function(gradient)(tf.range(4.0))
    np.testing.assert_allclose(tf.function(gradient)(tf.range(4.0)), want, rtol=1e-5)


def test_zeros_and_sums_of_variants_that_only_the_cpu_knows():
    ragged = tf.ragged.constant([[1.0], [2.0, 3.0]])
    row = ragged._to_variant()
    nested = ops.OptionalFromValue(components=[row])
    for x, factor in ((ops.ZerosLike(x=nested), 0), (tf.add_n([nested] * 3), 3)):
        assert "OPENCL" in x.device
        (row,) = ops.OptionalGetValue(optional=x, output_types=[tf.variant], output_shapes=[[]])
        got = tf.RaggedTensor._from_variant(row, tf.float32, 1)
        assert got.to_list() == (ragged * factor).to_list()
