"""An op on a variable without a value raises the CPU's class of error, and names the variable."""

import pytest
import tensorflow as tf

from .sessions import DEVICES, assert_as_on_the_cpu, errors_of, v1

ops = tf.raw_ops
ONES = [1.0, 1.0]
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # TensorFlow's mark for a resource of its own.

ON_RESOURCES = {
    "add": lambda h: ops.AssignAddVariableOp(resource=h, value=ONES),
    "gather": lambda h: ops.ResourceGather(resource=h, indices=[0], dtype=tf.float32),
    "gather_nd": lambda h: ops.ResourceGatherNd(resource=h, indices=[[0]], dtype=tf.float32),
    "scatter": lambda h: ops.ResourceScatterAdd(resource=h, indices=[0], updates=[1.0]),
    "scatter_nd": lambda h: ops.ResourceScatterNdAdd(ref=h, indices=[[0]], updates=[1.0]),
    "apply": lambda h: ops.ResourceApplyGradientDescent(var=h, alpha=1.0, delta=ONES),
    "sparse apply": lambda h: ops.ResourceSparseApplyAdagrad(
        var=h, accum=h, lr=1.0, grad=[1.0], indices=[0]
    ),
    "random": lambda h: ops.RngReadAndSkip(resource=h, alg=1, delta=1),
}
ONLY_IF_MISSING = {
    "read": lambda h: ops.ReadVariableOp(resource=h, dtype=tf.float32) * 2,
    "slice": lambda h: ops.ResourceStridedSliceAssign(
        ref=h, begin=[0], end=[1], strides=[1], value=[1.0]
    ),
}


def eager_errors(use, name):
    errors = []
    for device in DEVICES:
        with tf.device(device), pytest.raises(tf.errors.OpError) as caught:
            use(ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name=name))
        errors.append(caught.value)
    return errors


@pytest.mark.parametrize("name", ON_RESOURCES | ONLY_IF_MISSING)
def test_a_missing_resource(name):
    got, want = eager_errors((ON_RESOURCES | ONLY_IF_MISSING)[name], "forgotten")
    assert type(got) is type(want)
    assert "forgotten" in got.message


@pytest.mark.parametrize("name", ON_RESOURCES)
def test_a_resource_that_was_never_assigned(name):
    got, want = eager_errors(ON_RESOURCES[name], ANONYMOUS)
    assert type(got) is type(want)
    assert "has not been initialized" in got.message


@pytest.mark.parametrize("name", ["add", "gather", "scatter", "apply", "read"])
def test_a_missing_resource_in_a_cluster(name):
    def program(session):
        ready, forgotten = (v1.get_variable(n, [2], use_resource=True) for n in ("a", "forgotten"))
        session.run(ready.initializer)
        with tf.control_dependencies([ready.assign_add(tf.tanh(ready))]):
            used = (ON_RESOURCES | ONLY_IF_MISSING)[name](forgotten.handle)
        with tf.control_dependencies([used]):
            session.run(forgotten.assign_sub(ready * 2).op)

    got, want = errors_of(program)
    assert type(got) is type(want)
    assert "forgotten" in got.message


def test_a_branch_that_is_not_taken_may_use_a_missing_resource():
    def program(session):
        forgotten = v1.get_variable("forgotten", [2], use_resource=True)
        x = v1.placeholder(tf.float32, [2])
        y = tf.cond(tf.reduce_sum(x) > 9, lambda: forgotten.assign_add(x) * 2, lambda: x * 3)
        return session.run(y + 1, {x: ONES})

    assert_as_on_the_cpu(program)


@pytest.mark.parametrize(
    "use",
    [
        lambda v: v * 2,
        lambda v: v1.assign_add(v, ONES),
        lambda v: v1.scatter_update(v, [0], [1.0]),
        lambda v: v1.scatter_nd_add(v, [[0]], [1.0]),
        lambda v: ops.ApplyGradientDescent(var=v, alpha=1.0, delta=ONES),
    ],
    ids=["read", "add", "scatter", "scatter_nd", "apply"],
)
def test_a_reference(use):
    got, want = errors_of(lambda s: s.run(use(v1.Variable(ONES, name="lost", use_resource=False))))
    assert type(got) is type(want)
    assert "lost" in got.message
