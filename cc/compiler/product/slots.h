// The generated parts of a product's kernel: where its operands lie, and what becomes of a result.

#ifndef TF_OPENCL_CC_COMPILER_PRODUCT_SLOTS_H_
#define TF_OPENCL_CC_COMPILER_PRODUCT_SLOTS_H_

#include <cstdint>
#include <string>

#include "cc/compiler/codegen/kernel_writer.h"

namespace tf_opencl::compiler {

// The axis along which an operand is loaded in vectors. Its row is m for A, and n for B.
enum class VectorAxis { kNone, kK, kRow };

// The tensor under an operand's views. `side` is 0 for A and 1 for B.
const ir::Node* OperandSource(const KernelWriter& kernel, int side);

// The axis, if any, along which each `width` elements are aligned neighbours in memory and either
// all there or all padding.
VectorAxis FindVectorAxis(const KernelWriter& kernel, int side, int width);

// Declares
//
//   bool <name>(SLOT_PARAMETERS, idx batch, idx row, idx k_tile, idx k, idx* offset)
//
// which finds the element at k_tile * tile_k + k in OperandSource, or returns false for a zero,
// as it does beyond the last row or the last k. Along `axis`, `row` or `k` counts vectors.
void DeclareLocator(KernelWriter& kernel, const std::string& name, int side, VectorAxis axis,
                    int width, int tile_k);

// Declares
//
//   void epilogue(SLOT_PARAMETERS, idx batch, idx m, idx n, T v0, ..., T v<width - 1>)
//
// which takes the results from column n * width on. `batch` counts through the parts of k too.
// `width` must divide the columns, and the position must exist.
void DeclareEpilogue(KernelWriter& kernel, int width);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PRODUCT_SLOTS_H_
