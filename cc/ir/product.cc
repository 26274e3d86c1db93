#include "cc/ir/product.h"

#include <utility>

#include "cc/base/error.h"
#include "cc/ir/graph.h"
#include "cc/ir/views.h"

namespace tf_opencl::ir {
namespace {

// A part of `z`, stored in the layout of the tensor under z's views, so that the sliding windows
// of a complex convolution are never stored.
Value StoredPart(Value (*part)(const Value&), const Value& z) {
  const Node* node = z.node();
  if (!node->As<ViewNode>()) return part(z);
  Nodes operands;
  for (const Node* operand : node->operands) {
    operands.push_back(StoredPart(part, Value(operand, {operand->size})).node());
  }
  return {AddNode(node->detail, RealType(z.dtype()), node->size, operands), z.shape()};
}

}  // namespace

Value MatMul(const Value& a, const Value& b) {
  Require(a.rank() >= 2 && b.rank() >= 2 && a.dim(-1) == b.dim(-2),
          "Matrix size-incompatible: In[0]: ", a.shape(), ", In[1]: ", b.shape());
  if (a.dtype() != b.dtype()) {
    const DType dtype = (Literal(0, a.dtype()) * Literal(0, b.dtype())).dtype();
    return MatMul(Cast(a, dtype), Cast(b, dtype));
  }
  if (IsComplex(a.dtype())) {
    const Value ar = StoredPart(Real, a), ai = StoredPart(Imag, a);
    const Value br = StoredPart(Real, b), bi = StoredPart(Imag, b);
    return Complex(MatMul(ar, br) - MatMul(ai, bi), MatMul(ar, bi) + MatMul(ai, br));
  }

  const Dims batch = BroadcastShapes(SubDims(a.shape(), 0, -2), SubDims(b.shape(), 0, -2));
  const Dims shape = JoinDims({batch, {a.dim(-2), b.dim(-1)}});
  const DType dtype = ComputeType(a.dtype());
  ProductNode product{NumElements(batch), a.dim(-2), b.dim(-1), a.dim(-1)};
  if (product.k == 0 || NumElements(shape) == 0) return Zeros(shape, dtype);
  if (product.k == 1) return a * b;

  Nodes operands = {BroadcastTo(a, JoinDims({batch, {product.m, product.k}})).node(), b.node()};
  if (b.size() == product.k * product.n) {
    // One matrix serves the whole batch, which then is just more rows.
    product.m *= std::exchange(product.batch, 1);
  } else {
    operands[1] = BroadcastTo(b, JoinDims({batch, {product.k, product.n}})).node();
  }
  return {AddNode(product, dtype, NumElements(shape), operands), shape};
}

Value FullPrecisionMatMul(const Value& a, const Value& b) {
  const Value plain = MatMul(a, b);
  if (!plain.node()->As<ProductNode>()) return plain;
  ProductNode product = *plain.node()->As<ProductNode>();
  product.in_full_precision = true;
  return {AddNode(product, plain.dtype(), plain.size(), plain.node()->operands), plain.shape()};
}

}  // namespace tf_opencl::ir
