// Element-wise kernels: each work-item computes a few neighbouring elements of every member.

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/compiler/codegen/expression_writer.h"
#include "cc/compiler/codegen/kernels.h"

namespace tf_opencl::compiler {

int ChooseLanes(const KernelWriter& kernel, int64_t run) {
  // Below this, vectors gain nothing, and would only double the number of programs.
  constexpr int64_t kMinSize = 1024;
  // Beyond this, arithmetic hides the loads, and copies of it would only slow the build.
  constexpr int kMaxCost = 256;
  const Group& group = kernel.group();
  if (group.size < kMinSize || run % 4 != 0) return 1;

  int cost = 0, widest = 1;
  for (const ir::Node* member : group.members) {
    if (!kernel.graph().anchors.Contains(member)) continue;
    const Expression& expression = kernel.graph().anchors.ExpressionOf(member);
    cost += expression.cost;
    for (const Read& read : expression.reads) {
      if (read.source->size >= group.size && kernel.IsForeign(read.source)) {
        widest = std::max(widest, ir::SizeOf(read.source->dtype));
      }
    }
  }
  for (const ir::Node* node : group.stored) {
    if (node->size == group.size) widest = std::max(widest, ir::SizeOf(node->dtype));
  }
  if (cost > kMaxCost) return 1;
  const bool is_window = group.head && group.HeadAs<ir::ReduceNode>()->is_window;
  return widest == 2 && run % 8 == 0 && !is_window ? 8 : 4;
}

KernelCode WriteMapKernel(KernelWriter& kernel) {
  const Group& group = kernel.group();
  const int lanes = ChooseLanes(kernel, group.size);
  const int64_t items = group.size / lanes;
  ExpressionWriter writer(kernel, lanes);
  writer.Line("const idx item = group * GROUP_SIZE + get_local_id(0);");
  writer.Open(StrCat("if (item < ", kernel.Size(items), ")"));
  writer.Store(group.stored, writer.space().Variable("item", items) * lanes, lanes);
  writer.Close();
  const int group_size = kernel.target().group_size;
  return kernel.Finish("map", writer.code(), CeilDiv(items, group_size), group_size);
}

}  // namespace tf_opencl::compiler
