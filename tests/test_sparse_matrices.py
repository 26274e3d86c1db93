"""Ops on CSR matrices, against dense arithmetic: the CPU has kernels for only some of them."""

import numpy as np
import pytest
import tensorflow as tf
from parity.device import DEVICE, must_launch, strictly_on

ops = tf.raw_ops
CASES = pytest.mark.parametrize(
    ("dtype", "batch"),
    [
        ("float32", (3,)),
        *(
            pytest.param(dtype, batch, marks=pytest.mark.slow)
            for dtype, batch in [
                ("float32", ()),
                ("float64", (2,)),
                ("complex64", (2,)),
                ("complex128", ()),
            ]
        ),
    ],
)


@pytest.fixture(autouse=True)
def on_the_device():
    with strictly_on(DEVICE):
        yield


def sample(shape, dtype, seed=0, density=0.4):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((*shape, 2)) @ [1, 1j] * (rng.random(shape) < density)
    return (x if "complex" in dtype else x.real).astype(dtype)


def sparse(x):
    return ops.DenseToCSRSparseMatrix(dense_input=x, indices=np.argwhere(x))


def assert_holds(matrix, want):
    """The CPU's kernel reads the matrix too, which shows that its parts are as TensorFlow's."""
    for device in (DEVICE, "/CPU:0"):
        with tf.device(device):
            got = ops.CSRSparseMatrixToDense(sparse_input=matrix, type=want.dtype)
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)
    indices = ops.CSRSparseMatrixToSparseTensor(sparse_matrix=matrix, type=want.dtype).indices
    np.testing.assert_array_equal(indices, np.argwhere(want))


def adjoint(x):
    return x.swapaxes(-1, -2).conj()


@CASES
@pytest.mark.parametrize("density", [0.4, 0])
def test_conversions(dtype, batch, density):
    x = sample((*batch, 5, 4), dtype, density=density)
    results = []
    for device in (DEVICE, "/CPU:0"):
        with tf.device(device):
            m = ops.SparseTensorToCSRSparseMatrix(
                indices=np.argwhere(x), values=x[x != 0], dense_shape=x.shape
            )
            parts = ops.CSRSparseMatrixComponents(csr_sparse_matrix=m, index=len(batch), type=dtype)
            back = ops.CSRSparseMatrixToSparseTensor(sparse_matrix=m, type=dtype)
            results.append([*parts, *back, ops.SparseMatrixNNZ(sparse_matrix=m)])
        assert_holds(m, x)
    for got, want in zip(*results, strict=True):
        np.testing.assert_array_equal(got, want, strict=True)
    assert_holds(ops.SparseMatrixZeros(dense_shape=x.shape, type=dtype), x * 0)


@CASES
def test_arithmetic(dtype, batch):
    x, y = (sample((*batch, 5, 4), dtype, seed) for seed in (0, 1))
    a, b = sparse(x), sparse(y)
    two, three = np.array([2, 3], dtype)
    with must_launch():
        total = ops.SparseMatrixAdd(a=a, b=b, alpha=two, beta=three)
    assert_holds(total, two * x + three * y)
    assert_holds(ops.AddN(inputs=[a, b]), x + y)
    assert_holds(ops.Conj(input=a), x.conj())
    assert_holds(ops.ZerosLike(x=a), x * 0)
    assert_holds(ops.SparseMatrixTranspose(input=a, type=dtype, conjugate=True), adjoint(x))
    factor = sample((*batch, 1, 1) if batch else (), dtype, density=1)
    assert_holds(ops.SparseMatrixMul(a=a, b=factor), x * factor)


@CASES
def test_products(dtype, batch):
    x, y = sample((*batch, 5, 4), dtype), sample((*batch, 4, 6), dtype, seed=1)
    for flipped in (False, True):
        left, right = (adjoint(x), y.swapaxes(-1, -2)) if flipped else (x, y)
        order = {"adjoint_a": flipped, "transpose_b": flipped}
        output = {"transpose_output": flipped, "conjugate_output": flipped}
        got = ops.SparseMatrixMatMul(a=sparse(left), b=right, **order, **output)
        np.testing.assert_allclose(got, adjoint(x @ y) if flipped else x @ y, atol=1e-5)
        got = ops.SparseMatrixSparseMatMul(a=sparse(left), b=sparse(right), type=dtype, **order)
        assert_holds(got, x @ y)


def test_a_batch_of_one_is_broadcast():
    x, y = sample((3, 5, 4), "float32"), sample((3, 4, 6), "float32", seed=1)
    for a, b in ((x[:1], y), (x, y[:1])):
        np.testing.assert_allclose(ops.SparseMatrixMatMul(a=sparse(a), b=b), a @ b, atol=1e-5)
        assert_holds(ops.SparseMatrixSparseMatMul(a=sparse(a), b=sparse(b), type="float32"), a @ b)


@pytest.mark.parametrize("dtype", ["float32", pytest.param("float64", marks=pytest.mark.slow)])
def test_softmax_and_its_gradient(dtype):
    x, grad = (sample((3, 5, 4), dtype, seed, density=0.6) for seed in (0, 1))
    powers = np.exp(x) * (x != 0)
    want = powers / np.maximum(powers.sum(-1, keepdims=True), 1e-30)
    softmax = ops.SparseMatrixSoftmax(logits=sparse(x), type=dtype)
    assert_holds(softmax, want)
    got = ops.SparseMatrixSoftmaxGrad(softmax=softmax, grad_softmax=sparse(grad), type=dtype)
    np.testing.assert_allclose(
        ops.CSRSparseMatrixToDense(sparse_input=got, type=dtype),
        (grad - (grad * want).sum(-1, keepdims=True)) * want,
        atol=1e-5,
    )


def test_gradients_in_a_function():
    from tensorflow.python.ops.linalg.sparse import sparse as _  # noqa: F401 Registers them.

    x, w = sample((5, 4), "float32"), sample((4, 3), "float32", density=1)

    @tf.function
    def gradients(x, w):
        m = ops.DenseToCSRSparseMatrix(dense_input=x, indices=tf.where(x != 0))
        y = ops.SparseMatrixMatMul(a=m, b=w) * ops.SparseMatrixMatMul(a=m, b=w + 1)
        return tf.gradients(y, [x, w])

    left, right = x @ w, x @ (w + 1)
    want = (right @ w.T + left @ (w + 1).T) * (x != 0), x.T @ (left + right)
    for g, v in zip(gradients(x, w), want, strict=True):
        np.testing.assert_allclose(g, v, atol=1e-4)


X = sample((5, 4), "float32")
MISTAKES = {
    "rank": lambda: sparse(X[0]),
    "index": lambda: ops.SparseTensorToCSRSparseMatrix(
        indices=[[0, 4]], values=[1.0], dense_shape=[5, 4]
    ),
    "type": lambda: ops.CSRSparseMatrixToDense(sparse_input=sparse(X), type="complex64"),
    "batch": lambda: ops.CSRSparseMatrixComponents(
        csr_sparse_matrix=sparse(X), index=1, type="float32"
    ),
    "inner sizes": lambda: ops.SparseMatrixMatMul(a=sparse(X), b=X),
    "sum": lambda: ops.SparseMatrixAdd(a=sparse(X), b=sparse(X.T), alpha=1.0, beta=1.0),
    "no matrix": lambda: ops.SparseMatrixNNZ(sparse_matrix=ops.OptionalNone()),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_bad_argument(name):
    with pytest.raises(tf.errors.InvalidArgumentError):
        MISTAKES[name]()
