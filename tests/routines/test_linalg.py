"""Factorisations across their blocks' boundaries, and of matrices that are hard on them.

The measure is the backward error, which doesn't grow with a matrix's condition.
"""

import numpy as np
import processes
import pytest
import tensorflow as tf

from .forms import WITH_FEW_REGISTERS, in_other_forms, on_both

ALL_TYPES = [
    "float32",
    *(
        pytest.param(name, marks=pytest.mark.slow)
        for name in ("float64", "complex64", "complex128")
    ),
]


def normal(*shape, dtype="float32"):
    rng = np.random.default_rng(shape)
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if "complex" in dtype else x).astype(dtype)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def wide(x):
    return x.astype(np.result_type(x, "float64"))


def with_values(values, dtype, rows=None):
    """Hermitian, unless it has `rows`."""
    n = len(values)
    v = np.linalg.qr(wide(normal(n, n, dtype=dtype)))[0]
    u = np.linalg.qr(wide(normal(1, rows, n, dtype=dtype)[0]))[0] if rows else v
    return (u * values @ adjoint(v)).astype(dtype)


def assert_near(got, want, dtype, scale=None):
    """For each matrix, as a share of its norm."""
    scale = np.linalg.norm(wide(want), 2, (-2, -1)) if scale is None else scale
    rounding = np.finfo(dtype).eps * np.sqrt(max(*want.shape[-2:], 16))
    np.testing.assert_array_less(np.abs(got - want).max((-2, -1)), 2 * rounding * scale + 1e-300)


def assert_orthonormal(q):
    """The product has the error of both factors."""
    assert_near(adjoint(wide(q)) @ q, np.eye(q.shape[-1]), q.dtype, scale=2)


def assert_solves(a, x, b):
    scale = np.linalg.norm(wide(a), 2, (-2, -1)) * np.linalg.norm(wide(x), axis=-2).max(-1)
    assert_near(wide(a) @ x, b, x.dtype, scale)


def check_cholesky(n, dtype):
    spectra = np.linspace(1, 2, n), np.logspace(0, -4, n), [*np.ones(n - 1), -1]
    a = np.stack([with_values(values, dtype) for values in spectra])
    ((factor,), _) = on_both(tf.linalg.cholesky, np.where(np.tri(n), a, np.nan).astype(dtype))
    assert_near(wide(factor[:2]) @ adjoint(factor[:2]), a[:2], dtype)
    assert not np.triu(factor, 1).any()
    assert np.isnan(factor[2][np.tril_indices(n)]).all()


def check_lu(n, dtype):
    a = np.stack([normal(n, n, dtype=dtype), with_values(np.logspace(0, -5, n), dtype, n)])
    b = normal(2, n, 150, dtype=dtype)
    (lu, rows, x, inverse, sign), want = on_both(
        lambda a, b: (
            *tf.linalg.lu(a),
            tf.linalg.solve(a, b, adjoint=True),
            tf.linalg.inv(a),
            tf.linalg.slogdet(a)[0],
        ),
        *(a, b),
    )
    lower = np.tril(wide(lu), -1) + np.eye(n)
    assert np.abs(lower).max() <= 1 + 4 * np.finfo(dtype).eps
    assert_near(lower @ np.triu(lu), np.take_along_axis(a, rows[..., None], 1), dtype)
    np.testing.assert_array_equal(rows[0], want[1][0])
    assert_solves(adjoint(a), x, b)
    assert_solves(a, inverse, np.eye(n))
    np.testing.assert_allclose(sign[0], want[4][0], atol=1e-3)


def check_substitution(n, dtype, batch=(3,), columns=5):
    a, b = (
        normal(2, 1, n, n, dtype=dtype) / n + np.eye(n, dtype=dtype),
        normal(*batch, n, columns, dtype=dtype),
    )
    for lower in True, False:
        read = np.tri(n, dtype=bool) if lower else np.tri(n, dtype=bool).T
        for is_adjoint in True, False:
            (x,), _ = on_both(
                lambda a, b, form=(lower, is_adjoint): tf.linalg.triangular_solve(a, b, *form),
                *(np.where(read, a, np.nan), b),
            )
            assert_solves(adjoint(a * read) if is_adjoint else a * read, x, b)


def check_qr(m, n, dtype, is_full=False):
    a = normal(4, m, n, dtype=dtype)
    a[1] *= np.logspace(0, -12, n)
    a[2] = a[2][:, np.arange(n) % 3]
    a[3, :, n // 2 :] = 0
    (q, r), (_, cpu_r) = on_both(lambda a: tf.linalg.qr(a, is_full), a)
    assert_near(wide(q) @ r, a, dtype)
    assert_orthonormal(q)
    assert not np.tril(r, -1).any()
    signs = [np.sign(np.diagonal(x[:2], 0, -2, -1).real) for x in (r, cpu_r)]
    np.testing.assert_array_equal(*signs)


def hard_hermitian(n, dtype):
    def banded(diagonal, band):
        return np.diag(diagonal) + np.diag(band, 1) + np.diag(band, -1)

    k, eps = np.arange(n), np.finfo(dtype).eps
    spectra = [np.logspace(0, -20, n), k % 3 - 1, 1 + k * eps, k < 2, 1 + k % 2 * 30 * k * eps]
    return np.stack(
        [
            *(with_values(values, dtype) for values in spectra),
            normal(n, n, dtype=dtype) + adjoint(normal(n, n, dtype=dtype)),
            np.ones((n, n)),
            np.zeros((n, n)),
            np.eye(n),
            np.diag(k % 4 * 1e20),
            np.eye(n)[::-1] * 1e-20,
            banded(np.abs(k - n // 2), np.ones(n - 1)),  # Wilkinson's, whose values come in pairs.
            banded(np.abs(k % 7 - 3), np.where(k[1:] % 7, 1, eps**0.5)),  # Several, glued.
            banded(np.full(n, 2), -np.ones(n - 1)),
            banded(0.3**k, 0.3 ** k[1:]),
        ]
    ).astype(dtype)


def check_eigh(n, dtype):
    a = hard_hermitian(n, dtype)
    (values, vectors, alone), _ = on_both(lambda a: (tf.linalg.eigh(a), tf.linalg.eigvalsh(a)), a)
    assert_near(wide(vectors) * values[:, None] @ adjoint(vectors), a, dtype)
    assert_orthonormal(vectors)
    assert (np.diff(values.real) >= 0).all()
    np.testing.assert_array_equal(alone, values)


def check_svd(m, n, dtype, is_full=False):
    short, long = sorted([m, n])
    squares = [*hard_hermitian(short, dtype), np.eye(short, k=1), np.tri(short)]
    a = [np.pad(x, [(0, long - short), (0, 0)]) for x in squares]
    a += [normal(long, short, dtype=dtype), with_values(np.logspace(0, -9, short), dtype, long)]
    a = np.stack(a if m >= n else [x.T for x in a]).astype(dtype)
    (values, u, v, alone), _ = on_both(
        lambda a: (tf.linalg.svd(a, is_full), tf.linalg.svd(a, compute_uv=False)), a
    )
    assert_near(wide(u[..., :short]) * values[:, None] @ adjoint(v[..., :short]), a, dtype)
    assert_orthonormal(u)
    assert_orthonormal(v)
    assert (np.diff(values) <= 0).all() and (values >= 0).all()
    assert_near(alone[:, None], values[:, None], dtype)


@pytest.mark.parametrize("dtype", ALL_TYPES)
@pytest.mark.parametrize("check", [check_cholesky, check_lu, check_substitution])
def test_triangular_factors(check, dtype):
    for n in 65, 96, 127, 200:
        check(n, dtype)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_a_system_with_one_column(dtype):
    a, b = normal(530, 530, dtype=dtype), normal(530, 1, dtype=dtype)
    assert_solves(a, on_both(tf.linalg.solve, a, b)[0][0], b)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_substitution_of_few_columns(dtype):
    check_substitution(530, dtype, (2, 1), 2)


@pytest.mark.slow
def test_substitution_by_products():
    check_substitution(1030, "float32", (), 512)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_qr(dtype):
    check_qr(57, 33, dtype)
    check_qr(33, 57, dtype)
    check_qr(40, 16, dtype, is_full=True)


@pytest.mark.parametrize("dtype", ["float32", pytest.param("complex128", marks=pytest.mark.slow)])
def test_a_tall_qr_is_cut_into_pieces_and_keeps_its_signs(dtype):
    check_qr(9001, 9, dtype)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("m", "n", "is_full"), [(1600, 1540, False), (1800, 1536, True), (1537, 1700, False)]
)
def test_a_large_qr_goes_by_blocks(m, n, is_full):
    check_qr(m, n, "float32", is_full)


def tridiagonal_systems(n, dtype):
    diagonals = normal(8, 3, n, dtype=dtype)
    diagonals[1, 1] += 8
    diagonals[2, 1] = 2.0 ** -np.linspace(0, 9, n)
    diagonals[2, ::2] = 1
    diagonals[3] = [[-1], [2], [-1]]
    diagonals[3:, 0, -1] = diagonals[3:, 2, 0] = np.nan  # Not a part of the matrix.
    diagonals[4] = diagonals[3]
    diagonals[4, 1, [0, -1]] = 1  # Singular, as is the next.
    diagonals[5, :, n // 3] = 0
    diagonals[6, 1, n // 2] = np.inf
    rhs = normal(8, n, 2, dtype=dtype)
    rhs[7, n // 2, 0] = np.nan
    return diagonals, rhs


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_long_tridiagonal_systems(dtype):
    for n in 513, 1040:
        diagonals, rhs = tridiagonal_systems(n, dtype)
        (x,), (want,) = on_both(tf.linalg.tridiagonal_solve, diagonals, rhs)
        assert np.isnan(x[4:6]).all()
        if "float" in dtype:  # The CPU's complex NaN is zero.
            np.testing.assert_array_equal(np.isfinite(x), np.isfinite(want))
        above, middle, below = diagonals[:4].swapaxes(0, 1)
        for i in range(4):
            a = np.diag(middle[i]) + np.diag(above[i, :-1], 1) + np.diag(below[i, 1:], -1)
            assert_near(wide(a) @ x[i], rhs[i], dtype, scale=2 * np.abs(x[i]).max())
        # These took the tree, whose roundings are others.
        assert (x[[1, 3]] != want[[1, 3]]).any((1, 2)).all()


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_hard_spectra(dtype):
    check_eigh(67, dtype)
    check_svd(67, 67, dtype)


@pytest.mark.slow
def test_clustered_eigenvalues_in_many_bases():
    bases = np.linalg.qr(wide(normal(200, 16, 16)))[0]
    a = (bases * (1 + np.arange(16) * 1e-7) @ adjoint(bases)).astype("float32")
    a = (a + adjoint(a)) / 2
    (values, vectors), _ = on_both(tf.linalg.eigh, a)
    assert_near(wide(vectors) * values[:, None] @ adjoint(vectors), a, "float32", scale=0.5)


@pytest.mark.slow
def test_sizes_around_powers_of_two():
    for n in 2, 3, 4, 5, 8, 9, 16, 17, 31, 32, 33, 64, 129:
        for check in check_cholesky, check_lu, check_eigh:
            check(n, "float32")
        check_svd(n, n, "float32")
        check_svd(n, n + 3, "float32", is_full=True)


@pytest.mark.slow
def test_svd_after_qr():
    check_svd(300, 20, "float32", is_full=True)
    check_svd(9, 9001, "float32")


@pytest.mark.slow
def test_panels_too_long_to_be_held():
    a = normal(2100, 5, dtype="complex128")
    (q, r), _ = on_both(lambda a: tf.linalg.qr(a, full_matrices=True), a)
    assert_near(q @ r, a, a.dtype)
    assert_orthonormal(q[:, ::20])


def test_a_matrix_that_is_not_finite_spoils_only_its_own_results():
    a = normal(3, 67, 67)
    a[0, 40, 3], a[1, 5, 5] = np.nan, np.inf
    with tf.device("/OPENCL:0"):
        spectra = [x.numpy() for x in (*tf.linalg.svd(a), *tf.linalg.eigh(a))]
        others = [x.numpy() for x in (tf.linalg.inv(a), *tf.linalg.qr(a))]
    assert all(np.isnan(x[:2]).all() for x in spectra)
    assert all(np.isnan(x[0]).any() for x in others)
    assert all(np.isfinite(x[2]).all() for x in spectra + others)


def test_equal_rows_cancel_exactly():
    a = np.ones([1, 3, 3], "float32") * np.arange(1, 200, dtype="float32")[:, None, None]
    (determinants, factors), _ = on_both(lambda a: (tf.linalg.det(a), tf.linalg.cholesky(a * a)), a)
    assert not determinants.any() and np.isnan(factors[:, 0, 0]).all()


def test_steps_in_place_leave_what_others_read():
    variable = tf.Variable(normal(70, 70))

    def step(a):
        lu = tf.linalg.lu(a).lu
        solved = tf.linalg.solve(a, lu), tf.linalg.solve(a, a[:, :3])
        return a + 0, lu, tf.linalg.triangular_solve(a, variable), *solved

    a = normal(70, 70) / 70 + np.eye(70, dtype="float32")
    got, want = on_both(tf.function(step), a)
    for g, w in zip(got, want, strict=True):
        np.testing.assert_allclose(g, w, atol=1e-5)
    tf.function(lambda: variable.assign(tf.linalg.triangular_solve(a, variable)))()
    np.testing.assert_array_equal(variable, got[2])


def check_each():
    check_cholesky(200, "float32")
    check_cholesky(40, "complex64")
    check_lu(150, "float32")
    check_substitution(70, "float64")
    check_substitution(530, "float32", (2, 1), 2)
    check_qr(600, 20, "float32")
    test_long_tridiagonal_systems("float32")
    check_eigh(67, "float32")
    check_svd(70, 67, "float32")


test_in_other_forms = in_other_forms(check_each)


def check_narrow_panels():
    for n, dtype in (1100, "float32"), (70, "float64"), (300, "complex64"), (70, "complex128"):
        check_lu(n, dtype)
        check_cholesky(n, dtype)


@pytest.mark.slow
def test_the_narrow_panels_of_a_gpu_with_few_registers():
    processes.run(check_narrow_panels, **WITH_FEW_REGISTERS)
