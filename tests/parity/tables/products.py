"""Matrix products, Einsum and biases."""

from ..rows import Row, awkward, normal


def einsum(equation, *shapes, **options):
    return Row("Einsum", [normal(*shape) for shape in shapes], equation=equation, **options)


ROWS = [
    Row("MatMul", normal(5, 7), normal(7, 3), diff=2),
    Row("MatMul", normal(67, 33), normal(70, 67), transpose_a=True, transpose_b=True, tol=4),
    Row("MatMul", normal(3, 0), normal(0, 4)),
    Row("MatMul", normal(0, 3), normal(3, 4)),
    Row("MatMul", normal(1, 9), normal(9, 1), slow=True),
    Row("MatMul", normal(2, 3), normal(2, 3), error=True),
    Row("MatMul", normal(1, 2, 2), normal(2, 2), error=True),
    Row("BatchMatMul", normal(2, 3, 5), normal(2, 5, 3)),
    Row("BatchMatMul", normal(1, 3, 5), normal(2, 5, 3), error=True),
    Row("BatchMatMulV2", normal(2, 1, 5, 3), normal(3, 4, 5), adj_x=True, adj_y=True),
    Row("BatchMatMulV2", normal(2, 3, 5), normal(5, 4), slow=True),
    Row("BatchMatMulV2", normal(0, 3, 5), normal(1, 5, 4)),
    Row("BatchMatMulV2", normal(2, 3, 5), normal(3, 5, 4), error=True),
    Row("BatchMatMulV2", normal(5), normal(5, 4), error=True),
    Row("BatchMatMulV3", normal(2, 3, 5), normal(2, 5, 3), diff=0, combinations=True),
    einsum("abc,cde->abde", (2, 3, 4), (4, 2, 5), diff=2),
    einsum("aecd,abcd->acbe", (2, 3, 2, 4), (2, 5, 2, 4)),
    einsum("...ij,j...->i...", (2, 1, 3, 4), (4, 5)),
    einsum("iij,jk->kii", (3, 3, 2), (2, 4)),
    einsum("ab,cb->", (2, 3), (4, 3), slow=True),
    einsum("a...,b...->ba...", (2, 1), (3, 2, 4), slow=True),
    einsum(",ab->ba", (), (2, 3), slow=True),
    einsum("abca->cb", (3, 2, 4, 3), slow=True),
    einsum("ab->aba", (3, 2), slow=True),
    einsum("ab,bc->ac", (2, 0), (0, 3)),
    einsum("ab,bc->ac", (2, 1), (2, 3), error=True),
    einsum("...a->a", (2, 3), error=True),
    einsum("ab->a", (2,), error=True),
    einsum("ab", (2, 3), error=True),
    einsum("a,a->", (2,), error=True),
    Row("BiasAdd", normal(2, 3, 5), normal(5), diff=2),
    Row("BiasAdd", normal(2, 3, 4, 5), normal(3), data_format="NCHW"),
    Row("BiasAdd", awkward(7, 3), awkward(3), diff=0),
    Row("BiasAdd", normal(0, 3), normal(3)),
    Row("BiasAdd", normal(3), normal(3), error=True),
    Row("BiasAdd", normal(2, 3), normal(1), error=True),
    Row("BiasAddV1", normal(2, 3, 5), normal(5)),
    Row("BiasAddGrad", normal(2, 3, 5)),
    Row("BiasAddGrad", normal(2, 3, 4), data_format="NCHW", slow=True),
    Row("BiasAddGrad", normal(3), error=True),
]
