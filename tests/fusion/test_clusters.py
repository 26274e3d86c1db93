"""Which nodes go into clusters, and that the graph keeps its meaning."""

import os
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from .observe import CLUSTER, DEVICE, checked, counted, normal


def test_cheap_condition_is_absorbed_and_never_waits():
    def build():
        total = tf.Variable(normal(6))

        def step(x):
            def grow():
                total.assign_add(x)
                return tf.cond(x[1] > 0, lambda: x + 1, lambda: x * total)

            return tf.cond(x[0] > 0, grow, lambda: total.assign(total * 2)) + total

        return step

    for signs in ([1, 1], [1, -1], [-1, 1]):
        seen = checked(build, np.array([*signs, 2, 3, 4, 5], np.float32))
        assert (seen.ops[CLUSTER], seen.ops["Switch"]) == (1, 0)
        assert seen.counters["downloaded_bytes"] == 0


@pytest.mark.parametrize(
    "costly",
    [
        lambda x: tf.reduce_sum(tf.sort(tf.abs(x[:, None] - x[None]))[:, 1]),
        lambda x: tf.reduce_max(tf.sin(x[:, None] * x[None])),
        lambda x: tf.reduce_sum(tf.cumsum(tf.tile(x, [2000]))),
    ],
)
def test_costly_branch_is_computed_only_when_taken(costly):
    def build():
        return lambda x, go: tf.cond(go > 0, lambda: costly(x), lambda: tf.reduce_sum(x * 2)) + 1

    assert checked(build, normal(4), np.float32(1), tolerance=1e-3).ops["Switch"] == 0
    # The branch would take 40 GB, or 800 MB.
    with tf.device(DEVICE):
        function, x = tf.function(build()), tf.ones(100_000)
        tf.config.experimental.reset_memory_stats("OPENCL:0")
        assert function(x, tf.constant(-1.0)) == 200_001
    memory = tf.config.experimental.get_memory_info("OPENCL:0")
    assert memory["peak"] - memory["current"] < 2**20


def test_large_update_that_waits_on_its_gradient_is_not_waited_for():
    def build():
        weights, moment = tf.Variable(normal(2**21)), tf.Variable(tf.zeros(2**21))

        def step(x):
            gradient = tf.tanh(weights * x) * 2

            def update():
                moment.assign(moment * 0.9 + gradient**2 * 0.1)
                weights.assign_sub(0.1 * gradient / (tf.sqrt(moment) + 1))

            tf.cond(tf.reduce_all(tf.math.is_finite(gradient)), update, lambda: None)
            return weights[:8]

        return step

    assert checked(build, np.float32(2)).counters["downloaded_bytes"] == 0


@pytest.mark.parametrize("sign", [1, -1])
def test_predicate_that_comes_from_a_scatter_is_read_once(sign):
    def step(x):
        y = tf.tensor_scatter_nd_add(x * 2, [[0]], x[1:2])
        return tf.cond(y[0] > 0, lambda: y[:2] + 1, lambda: y * 2) * 3

    checked(lambda: step, sign * np.arange(1, 5, dtype=np.float32))


@pytest.mark.parametrize("sign", [1, -1])
def test_branches_of_different_shapes(sign):
    def step(x):
        return tf.cond(x[0] > 0, lambda: x[:2] + 1, lambda: x * 2) * 3

    checked(lambda: step, sign * np.arange(1, 5, dtype=np.float32))


def test_error_in_a_branch_counts_only_when_it_is_taken():
    @tf.function(input_signature=[tf.TensorSpec(None)])
    def step(x):
        return tf.cond(x[0] > 0, lambda: tf.reshape(x, [2, 2]) + 1, lambda: x * 2) * 3

    with tf.device(DEVICE):
        np.testing.assert_array_equal(step([-1.0, 2.0, 3.0]), [-6, 12, 18])
        with pytest.raises(tf.errors.InvalidArgumentError, match="Reshape"):
            step([1.0, 2.0, 3.0])


def test_condition_guards_an_integer_division():
    def step(a, n):
        a, n = a + 1, n * 3  # An int32 argument itself would be switched on the CPU.
        return tf.cond(tf.not_equal(n, 0), lambda: a // n + 1, lambda: a * 2)

    for n in (0, 2):
        assert checked(lambda: step, np.int32(7), np.int32(n)).ops["Switch"] == 0
    with tf.device(DEVICE), pytest.raises(tf.errors.InvalidArgumentError, match="by zero"):
        tf.function(lambda a, n: a // n + 1)(tf.constant(7), tf.constant(0)).numpy()


@pytest.mark.parametrize("sign", [1, -1])
def test_update_in_a_costly_branch_comes_before_the_next_read(sign):
    """One branch is empty, so all that tells the two apart is the condition's pivots."""

    def build():
        weights = tf.Variable(normal(4, 4))

        def step(x):
            def update():
                weights.assign_add(tf.tanh(x @ x) * 2)

            tf.cond(x[0, 0] * 2 > 0, lambda: None, update)
            return weights * 2 + x

        return step

    assert checked(build, sign * np.abs(normal(4, 4))).ops["Switch"] > 0


@pytest.mark.parametrize("layer", [keras.layers.LSTM, keras.layers.GRU])
def test_recurrent_layer_is_one_cluster(layer):
    def build():
        keras.utils.set_random_seed(0)
        recurrent = layer(4, recurrent_initializer="glorot_uniform", return_sequences=True)
        recurrent.build((2, 10, 4))

        def step(x, mask):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(recurrent(x, mask=mask) ** 2)
            return loss, tape.gradient(loss, recurrent.trainable_weights)

        return step

    seen = checked(build, normal(2, 10, 4), normal(2, 10) > -0.5, tolerance=1e-4)
    assert (seen.ops[CLUSTER], seen.ops["Enter"]) == (1, 0)
    assert seen.counters["downloaded_bytes"] == 0


@pytest.mark.parametrize(
    ("start", "advance", "is_recorded"),
    [
        (0, lambda i, step: i + 2, True),
        (-600, lambda i, step: i + 1, True),
        (0, lambda i, step: i + tf.cast(step % 200 == 199, tf.int32), False),
    ],
)
def test_loop_is_recorded_only_if_its_counter_bounds_it(start, advance, is_recorded):
    def function(h):
        def body(i, step, h, rows):
            h = tf.tanh(h @ (np.eye(2, dtype="f4") + 0.1))
            return advance(i, step), step + 1, h, rows.write(step % 3, h)

        first = start, 0, h, tf.TensorArray(tf.float32, 3, element_shape=h.shape)
        return tf.while_loop(lambda i, *_: i < 5, body, first)[3].stack()

    assert (checked(lambda: function, normal(2, 2)).ops["Enter"] == 0) == is_recorded


def test_loop_with_a_list_that_depends_on_data_has_a_cluster_for_its_body():
    def step(x):
        body = lambda y, saved: (y * 2 + 1, saved.write(0, y))
        start = x, tf.TensorArray(tf.float32, 1)
        return tf.while_loop(lambda y, _: tf.reduce_sum(y) < 100, body, start)[1].stack()

    seen = checked(lambda: step, np.abs(normal(5)))
    assert seen.ops[CLUSTER] == 2 and seen.ops["Enter"] > 0


def test_op_on_another_device_splits_a_cluster_without_copying_variables():
    def build():
        moment = tf.Variable(normal(8))

        def step(x):
            before = moment.read_value()
            y = tf.tanh(x) * 2
            with tf.device("/CPU:0"):
                y = tf.sin(y)
            moment.assign_add((y - before) * 0.1)
            return tf.reduce_sum(moment)

        return step

    seen = checked(build, normal(8))
    assert (seen.ops[CLUSTER], seen.ops["ReadVariableOp"]) == (2, 0)


def test_slice_whose_size_moves_stays_outside():
    def step(x, start):
        return tf.tanh(tf.slice(x * 2 + 1, [start], [-1])) * 2

    seen = checked(lambda: step, normal(9), np.int32(4))
    assert (seen.ops[CLUSTER], seen.ops["Slice"]) == (2, 1)


def test_one_variable_passed_twice():
    @tf.function
    def step(a, b):
        a.assign_add(tf.ones(3))
        b.assign_add(tf.ones(3) * 2)

    with tf.device(DEVICE):
        variable = tf.Variable(tf.zeros(3))
        step.get_concrete_function(variable, tf.Variable(tf.zeros(3)))(variable, variable)
    np.testing.assert_array_equal(variable, [3, 3, 3])


def test_value_read_earlier_survives_an_update_in_place():
    with tf.device(DEVICE):
        variable = tf.Variable([1.0, 2.0])
        held = variable.read_value()
        old = tf.function(lambda: (variable + 0, variable.assign(variable[::-1] * 2))[0])()
    np.testing.assert_array_equal([held, old, variable], [[1, 2], [1, 2], [4, 2]])


def test_assignment_may_change_the_shape():
    with tf.device(DEVICE):
        variable = tf.Variable([1.0], shape=[None])
        tf.function(lambda: variable.assign(tf.concat([variable * 2, variable + 2], 0)))()
    np.testing.assert_array_equal(variable, [2, 3])


def test_session_can_feed_and_fetch_any_node():
    with tf.Graph().as_default(), tf.device(DEVICE), tf.compat.v1.Session() as session:
        x, scale = tf.compat.v1.placeholder(tf.float32), tf.constant(2.0)
        middle = (x + 1) * scale
        end = (middle - 3) * 5
        assert session.run([middle, end], {x: 1.0}) == [4, 5]
        assert session.run(end, {x: 1.0, scale: 3.0}) == 15
        assert session.run(end, {middle: 7.0}) == 20


def test_error_names_the_users_op():
    @tf.function(input_signature=[tf.TensorSpec(None)] * 2)
    def step(a, b):
        return tf.add(tf.tanh(a), b, name="my_sum") * 2

    with tf.device(DEVICE), pytest.raises(tf.errors.InvalidArgumentError, match="my_sum") as error:
        step(normal(3), normal(4))
    assert "Incompatible shapes: [3] vs. [4]" in str(error.value)


def test_new_sizes_need_no_new_program():
    @tf.function(input_signature=[tf.TensorSpec([None, None])])
    def step(x):
        return tf.reduce_sum(tf.nn.softmax(x * 2) + x[:1], axis=0)

    with tf.device(DEVICE):
        step(normal(7, 11))
        for rows, columns in ((9, 13), (3, 31), (23, 5)):
            _, counters = counted(step, normal(rows, columns))
            assert counters["launches"] > 0
            assert counters["programs_compiled"] + counters["programs_loaded"] == 0


def test_new_numbers_of_inputs_need_no_new_program():
    with tf.device(DEVICE):
        parts = [tf.identity(normal(3, seed=i)) for i in range(30)]
        built = 0
        for count in range(20, 30):
            results, counters = counted(lambda xs: (tf.stack(xs), tf.add_n(xs)), parts[:count])
            built += (counters["programs_compiled"] + counters["programs_loaded"]) * (count > 21)
            want = np.stack(parts[:count])
            np.testing.assert_array_equal(results[0], want)
            np.testing.assert_allclose(results[1], want.sum(0), atol=1e-5)
    assert built == 0


SCRIPT = """
import tensorflow as tf, tf_opencl
with tf.device("/OPENCL:0"):
    x = tf.identity([1.0, 2.0])
    before = tf_opencl._native.counters(0)["launches"]
    y = tf.function(lambda x: tf.abs(x * x - 3, name="my_op"))(x)
print(y.numpy().tolist(), tf_opencl._native.counters(0)["launches"] - before)
"""


@pytest.mark.parametrize(("fusion", "launches"), [("1", 1), ("0", 3)])
def test_fusion_switch_and_dump(fusion, launches, tmp_path):
    settings = {"TF_OPENCL_FUSION": fusion, "TF_OPENCL_DUMP": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], env=os.environ | settings)
    assert output.decode().splitlines()[-1] == f"[2.0, 1.0] {launches}"
    (listing,) = (path for path in tmp_path.glob("*.cl") if "my_op = Abs" in path.read_text())
    assert listing.name.startswith("cluster" if fusion == "1" else "op")
    assert "Launch 0" in listing.read_text() and "__kernel" in listing.read_text()
    stages = listing.with_suffix(".ir").read_text()
    assert 'function="fabs"  # my_op' in stages and "# After merge_sums: no change" in stages
