#include "cc/compiler/product/product.h"

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/compiler/codegen/spelling.h"
#include "cc/compiler/kernel_sources.h"
#include "cc/compiler/product/slots.h"

namespace tf_opencl::compiler {

const ir::Node* LowerProduct(const ir::Node* product, const Target&) { return product; }

KernelCode WriteProductKernel(KernelWriter& kernel) {
  const ir::Node* head = kernel.group().head;
  const ir::ProductNode& product = *head->As<ir::ProductNode>();
  const ir::DType dtype = head->operands[0]->dtype;
  kernel.Declare(StrCat("#define ACCUMULATOR ", RegisterTypeName(dtype)));
  kernel.Declare(StrCat("#define WIDEN(x) ", FromStorage("(x)", dtype)));
  kernel.Declare(StrCat("#define A ", kernel.Tensor(OperandSource(kernel, 0))));
  kernel.Declare(StrCat("#define B ", kernel.Tensor(OperandSource(kernel, 1))));
  kernel.Declare(StrCat("#define M ", kernel.Size(product.m)));
  kernel.Declare(StrCat("#define N ", kernel.Size(product.n)));
  kernel.Declare(StrCat("#define K ", kernel.Size(product.k)));
  kernel.Declare(StrCat("#define ITEMS ", kernel.Size(head->size)));
  DeclareLocator(kernel, "locate_a", 0, VectorAxis::kNone, 1, 1);
  DeclareLocator(kernel, "locate_b", 1, VectorAxis::kNone, 1, 1);
  DeclareEpilogue(kernel, 1);
  const int group_size = kernel.target().group_size;
  KernelCode code = kernel.Finish("product", std::string(KernelSource("product/plain.cl")),
                                  CeilDiv(head->size, group_size), group_size);
  code.batchable = false;
  return code;
}

}  // namespace tf_opencl::compiler
