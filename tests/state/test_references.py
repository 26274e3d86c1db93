"""Programs on TensorFlow 1's reference variables. tests/parity has each op alone."""

import numpy as np
import pytest
import tensorflow as tf

from .sessions import assert_as_on_the_cpu, v1

ops = tf.raw_ops
START = np.random.default_rng(0).standard_normal((4, 4), "float32")


def reference(value):
    return v1.Variable(value, use_resource=False)


@pytest.mark.parametrize("name", ["Adam", "Adagrad", "RMSProp"])
def test_training_with_dense_and_sparse_gradients(name):
    def program(session):
        table, weights = reference(START), reference(START.T)
        loss = tf.reduce_sum(tf.tanh(tf.gather(table, [3, 1, 3]) @ weights))
        steps = reference(np.int64(0))
        step = getattr(v1.train, f"{name}Optimizer")(0.1).minimize(loss, steps)
        session.run(v1.global_variables_initializer())
        for _ in range(3):
            session.run(step)
        return session.run([table, weights, steps])

    assert_as_on_the_cpu(program)


@pytest.mark.parametrize(
    "keep",
    [
        lambda v: v + 0,
        lambda v: v * 1,
        lambda v: v * tf.ones_like(v),
        lambda v: ops.Snapshot(input=v),
    ],
    ids=["plus zero", "times one", "times ones", "snapshot"],
)
def test_a_value_computed_before_an_update_stays(keep):
    def program(session):
        v = reference(START)
        before = keep(v)
        with tf.control_dependencies([before]):
            update = v1.assign_add(v, tf.ones_like(v))
        with tf.control_dependencies([update]):
            change = update - before
        session.run(v.initializer)
        return session.run(change)

    assert_as_on_the_cpu(program)


def test_the_gradient_may_be_the_variable_itself():
    def program(session):
        v, accumulator = reference(START), reference(START * 2)
        session.run(v1.global_variables_initializer())
        session.run(ops.ApplyMomentum(var=v, accum=accumulator, lr=0.5, grad=v, momentum=0.25).op)
        return session.run([v, accumulator])

    assert_as_on_the_cpu(program)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_the_ops_that_pass_references_on(dtype):
    def program(session):
        a, b = (reference((START * scale).astype(dtype)) for scale in (3, 5))
        ready = v1.is_variable_initialized(a)
        was_ready = session.run(ready)
        session.run(v1.global_variables_initializer())
        chosen = ops.RefSelect(index=1, inputs=[a._ref(), b._ref()])
        session.run(v1.assign_sub(ops.DebugGradientRefIdentity(input=chosen), a))
        scratch = ops.TemporaryVariable(shape=[4, 4], dtype=dtype, var_name="scratch")
        total = v1.assign_add(v1.assign(scratch, a), b)
        total = ops.DestroyTemporaryVariable(ref=total, var_name="scratch")
        return was_ready, session.run([ready, b, total])

    assert_as_on_the_cpu(program)


def test_a_checkpoint_brings_the_values_back(tmp_path):
    def program(session):
        v = reference(START)
        with tf.device(None):
            saver = v1.train.Saver()
        session.run(v.initializer)
        saver.save(session, str(tmp_path / "saved"))
        session.run(v.assign(v * 2))
        saver.restore(session, str(tmp_path / "saved"))
        return session.run(v)

    assert_as_on_the_cpu(program)
