"""Factorisations, linear systems and determinants. More than 32 columns make a second panel."""

import numpy as np
import tensorflow as tf

from ..rows import FULL_FLOATS, Row, data, generated, normal


def _adjoint(x):
    return np.conj(np.swapaxes(x, -1, -2))


def _from_normal(transform, *shape):
    return generated(lambda rng, dtype: transform(normal(*shape).draw(rng, dtype)))


def _dominant(*shape):
    """Well conditioned, and so are both of its triangles."""
    size = shape[-1]
    return _from_normal(lambda x: x / size + 2 * np.eye(size), *shape)


def _needs_pivoting(*shape):
    size = shape[-1]
    return _from_normal(lambda x: x / size + np.roll(np.eye(size), 2, axis=0), *shape)


def _positive_definite(*shape):
    size = shape[-1]
    return _from_normal(lambda x: x @ _adjoint(x) / size + np.eye(size), *shape)


def _nan_above_diagonal(generator):
    def draw(rng, dtype):
        x = generator.draw(rng, dtype)
        return np.where(np.tri(x.shape[-1], dtype=bool), x, np.nan)

    return generated(draw)


def _with_spectrum(values):
    """A Hermitian matrix with these eigenvalues."""

    def build(x):
        q = np.linalg.qr(x)[0]
        return q * values @ _adjoint(q)

    return _from_normal(build, len(values), len(values))


def _bands(*shape):
    return _from_normal(lambda x: x / 2 + np.array([[0], [3], [0]]), *shape)


def _eig_invariants(values, vectors):
    """What doesn't depend on the vectors' signs."""
    scale = np.abs(values).max(initial=1e-30)
    matrix = vectors * values[..., None, :] @ _adjoint(vectors)
    return values / scale, matrix / scale, _adjoint(vectors) @ vectors


def _svd_invariants(values, u, v):
    count, scale = values.shape[-1], np.abs(values).max(initial=1e-30)
    matrix = u[..., :count] * values[..., None, :] @ _adjoint(v[..., :count])
    return values / scale, matrix / scale, _adjoint(u) @ u, _adjoint(v) @ v


def _values_only(values, *unused):
    return values, *(np.array(x.shape) for x in unused)


def _eig(matrix, **options):
    return Row("SelfAdjointEigV2", matrix, post=_eig_invariants, **options)


def _svd(matrix, **options):
    return Row("Svd", matrix, post=_svd_invariants, **options)


def _nuclear_norm(x):
    return tf.reduce_sum(tf.linalg.svd(x)[0])


SINGULAR = data([[[1, 2], [2, 4]], [[0, 0], [0, 0]], [[0, 1], [1, 0]]])
PARTLY_DEFINITE = data([[[1, 2], [2, 1]], [[4, 2], [2, 5]], [[1, 2], [2, 4]]])
WITH_NAN = data([[np.nan, 1], [1, 2]])
GRADED = np.logspace(0, -12, 24)

ROWS = [
    Row("Qr", normal(2, 70, 37), tol=3, diff=0),
    Row("Qr", normal(2, 35, 50), tol=5, diff=0),
    Row("Qr", normal(256, 64), tol=3, diff=0, only=tf.float32),
    Row("Qr", normal(6, 3), full_matrices=True, diff=0),
    Row("Qr", data([[2, 1, 0], [0, 0, 0], [0, 0, -3]]), diff=0),
    Row("Qr", WITH_NAN, diff=0, only=FULL_FLOATS),
    Row("Qr", normal(2, 3, 0), full_matrices=True, diff=0),
    Row("Qr", normal(0, 3, 2), diff=0),
    Row("Qr", _dominant(2, 4, 4), only=FULL_FLOATS, slow=True),
    Row("Qr", normal(1024, 256), tol=10, diff=0, only=tf.float32, slow=True),
    Row("Qr", normal(3), error=True),
    Row("Cholesky", _nan_above_diagonal(_positive_definite(2, 70, 70)), diff=0),
    # For a complex matrix that isn't positive definite, the CPU gives zeros where it means NaN.
    Row("Cholesky", PARTLY_DEFINITE, post=np.tril, only=FULL_FLOATS),
    Row("Cholesky", _positive_definite(2, 1, 4, 4), slow=True),
    Row("Cholesky", normal(2, 0, 0), diff=0),
    Row("Cholesky", normal(2, 3), error=True),
    Row("Lu", _needs_pivoting(2, 70, 70)),
    Row("Lu", normal(3, 1, 6, 6), tol=3),
    Row("Lu", data([[1, 2, 0], [-1, 1, 1], [1, 0, 3]])),
    Row("Lu", normal(2, 0, 0)),
    Row("Lu", normal(2, 3), error=True),
    Row("MatrixTriangularSolve", _dominant(2, 1, 5, 5), normal(3, 5, 2)),
    Row("MatrixTriangularSolve", _nan_above_diagonal(_dominant(70, 70)), normal(70, 3), diff=0),
    Row("MatrixTriangularSolve", _dominant(5, 5), normal(5, 2), lower=False, slow=True),
    Row("MatrixTriangularSolve", _dominant(5, 5), normal(5, 2), adjoint=True, diff=0),
    Row("MatrixTriangularSolve", _dominant(5, 5), normal(5, 1), lower=False, adjoint=True, diff=0),
    Row("MatrixTriangularSolve", _dominant(2, 2), normal(2, 0), diff=0),
    Row("MatrixTriangularSolve", _dominant(3, 3), normal(4, 2), error=True),
    Row("MatrixTriangularSolve", _dominant(2, 3, 3), normal(4, 3, 2), error=True),
    Row("MatrixTriangularSolve", normal(3, 2), normal(3, 2), error=True),
    Row("MatrixSolve", _needs_pivoting(2, 40, 40), normal(2, 40, 3), diff=0),
    Row("MatrixSolve", _needs_pivoting(5, 5), normal(5, 2), adjoint=True, tol=3, slow=True),
    Row("MatrixSolve", normal(2, 0, 0), normal(2, 0, 3), diff=0),
    Row("MatrixSolve", _dominant(1, 3, 3), normal(3, 2), error=True),
    Row("MatrixSolve", _dominant(3, 3), normal(2, 2), error=True),
    Row("MatrixInverse", _needs_pivoting(2, 40, 40), diff=0),
    Row("MatrixInverse", _needs_pivoting(5, 5), adjoint=True, tol=3, slow=True),
    Row("MatrixInverse", normal(0, 2, 2), diff=0),
    Row("MatrixInverse", normal(2, 3), error=True),
    Row("MatrixDeterminant", _needs_pivoting(4, 37, 37), diff=0),
    Row("MatrixDeterminant", SINGULAR, diff=0),
    Row("MatrixDeterminant", data(np.diag([1e30, 1e30, 1e-30, -1e-30])), tol=5, diff=0),
    Row("MatrixDeterminant", _needs_pivoting(2, 4, 4), only=FULL_FLOATS, slow=True),
    Row("MatrixDeterminant", normal(2, 0, 0), diff=0),
    Row("MatrixDeterminant", normal(3), error=True),
    Row("LogMatrixDeterminant", normal(6, 7, 7), tol=10, diff=0),
    Row("LogMatrixDeterminant", SINGULAR, diff=0, only=FULL_FLOATS),
    Row("LogMatrixDeterminant", WITH_NAN, diff=0, only=FULL_FLOATS),
    Row("LogMatrixDeterminant", normal(2, 3), error=True),
    _eig(_nan_above_diagonal(normal(2, 37, 37))),
    _eig(_with_spectrum(np.repeat([-1, 0, 1], 6))),
    _eig(_with_spectrum(GRADED)),
    _eig(normal(5, 5, scale=1e30)),
    _eig(data(np.zeros((3, 3)))),
    _eig(normal(2, 1, 1)),
    _eig(normal(2, 0, 0)),
    Row("SelfAdjointEigV2", normal(2, 6, 6), compute_v=False, post=_values_only, slow=True),
    Row("SelfAdjointEigV2", normal(2, 3), error=True),
    _svd(normal(2, 50, 37)),
    _svd(normal(2, 4, 9), full_matrices=True),
    _svd(normal(7, 3), full_matrices=True, slow=True),
    _svd(_with_spectrum(np.repeat([-1, 0, 1], 6))),
    _svd(_with_spectrum(GRADED)),
    _svd(data(np.diag([1, 0, 2, 0]) + np.eye(4, k=1))),
    _svd(data(np.zeros((3, 3)))),
    _svd(normal(5, 5, scale=1e-25)),
    _svd(normal(3, 1), slow=True),
    _svd(normal(2, 0), full_matrices=True),
    Row("Svd", WITH_NAN, diff=0, only=FULL_FLOATS),
    Row("Svd", normal(2, 6, 4), compute_uv=False, post=_values_only, slow=True),
    Row("Svd", normal(5, 3), fn=_nuclear_norm, only=FULL_FLOATS, slow=True),
    Row("Svd", normal(3), error=True),
    Row("TridiagonalMatMul", *[normal(2, 1, 5)] * 3, normal(2, 5, 3), diff=0),
    Row("TridiagonalMatMul", *[normal(1, 4)] * 3, normal(4, 2), slow=True),
    Row("TridiagonalMatMul", *[normal(1, 1)] * 3, normal(1, 2), diff=0, slow=True),
    Row("TridiagonalMatMul", *[normal(1, 4)] * 3, normal(5, 2), error=True),
    Row("TridiagonalSolve", _bands(2, 3, 20), normal(2, 20, 3), diff=0),
    Row("TridiagonalSolve", data([[1, 2, 1, 0], [0, 1, 0, 1], [0, 3, 2, 4]]), normal(4, 2), diff=0),
    Row("TridiagonalSolve", _bands(3, 6), normal(6, 1), partial_pivoting=False, slow=True),
    Row("TridiagonalSolve", _bands(3, 6), normal(6, 2), perturb_singular=True, diff=0),
    Row("TridiagonalSolve", data([[2, 0], [1, 4], [0, 2]]), normal(2, 1), diff=0, only=FULL_FLOATS),
    Row("TridiagonalSolve", _bands(2, 3, 1), normal(2, 1, 2), diff=0),
    Row("TridiagonalSolve", normal(2, 4), normal(4, 1), error=True),
    Row("TridiagonalSolve", _bands(3, 4), normal(5, 1), error=True),
]
