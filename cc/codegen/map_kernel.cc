// Element-wise kernels: each work-item computes a few neighbouring elements of every member.

#include <algorithm>
#include <optional>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/expression_writer.h"
#include "cc/codegen/kernels.h"
#include "cc/schedule/reduce_layout.h"

namespace tf_opencl::compiler {

int ChooseLanes(const KernelWriter& kernel, int64_t run) {
  // Below this, vectors gain nothing, and would only double the number of programs.
  constexpr int64_t kMinSize = 1024;
  // Beyond this, arithmetic hides the loads, and copies of it would only slow the build.
  constexpr int kMaxCost = 256;
  const Group& group = kernel.group();
  if (group.size < kMinSize || run % 4 != 0) return 1;
  // The next kernel waits for this one, which is soonest done if it is spread thinly.
  const Target& target = kernel.target();
  const bool is_spread = !group.head && target.is_gpu() && group.size <= target.parallelism;
  if (kernel.target().is_repeated && is_spread) return 1;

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
  const auto* reduce = group.HeadAs<ir::ReduceNode>();
  const bool is_window = reduce && reduce->is_window;
  // Such a kernel, as for the statistics of a batch normalisation, lasts as long as one work-item's
  // instructions do.
  constexpr int kLongCost = 16;
  if (reduce && !is_window && reduce->inner > 1 && target.is_gpu() &&
      group.size <= kTinyReduction && cost >= kLongCost) {
    return 1;
  }
  return widest == 2 && run % 8 == 0 && !is_window ? 8 : 4;
}

namespace {

// The elements as [outer, rows, middle, columns], where a large operand is contiguous along `rows`.
struct Transposition {
  int64_t rows;
  int64_t middle;
  int64_t columns;
};

std::optional<Transposition> FindTransposition(const KernelWriter& kernel) {
  // Below these sizes, of the whole and of one matrix, caches hide the order of the loads.
  constexpr int64_t kMinSize = 1 << 16, kMinMatrix = 1 << 9;
  const Group& group = kernel.group();
  for (const ir::Node* member : group.members) {
    if (group.size < kMinSize || !kernel.graph().anchors.Contains(member)) continue;
    for (const Read& read : kernel.graph().anchors.ExpressionOf(member).reads) {
      const auto* view = read.through.size() == 1 ? read.through[0]->As<ir::ViewNode>() : nullptr;
      if (!view || read.source->size < group.size / 2 || std::abs(view->axes.back().stride) <= 1)
        continue;
      const int64_t columns = view->axes.back().size;
      int64_t inner = 1;
      for (auto axis = view->axes.rbegin(); axis != view->axes.rend(); inner *= axis++->size) {
        if (std::abs(axis->stride) == 1 && axis->size * inner >= kMinMatrix)
          return Transposition{axis->size, inner / columns, columns};
      }
    }
  }
  return std::nullopt;
}

// Neighbouring work-items cover a patch of rows and columns, so that between them they use whole
// cache lines of both the operand and the result.
KernelCode WriteTransposingKernel(KernelWriter& kernel, const Transposition& t) {
  const Group& group = kernel.group();
  const int group_size = kernel.target().group_size;
  const int lanes = ChooseLanes(kernel, t.columns);
  // Where vectors don't fit the columns, a work-item takes as many single elements instead.
  const int repeats = lanes > 1 || t.columns < 32 ? 1 : ChooseLanes(kernel, 4);
  const int64_t columns = t.columns / lanes;
  const int64_t patches_down =
      CeilDiv(t.rows, std::max<int64_t>(1, group_size / std::min<int64_t>(columns, 8)));
  const int64_t down = CeilDiv(t.rows, patches_down);
  const int64_t across =
      std::min(CeilDiv(columns, repeats), std::max<int64_t>(8, group_size / NextPowerOfTwo(down)));
  const int64_t patches_across = CeilDiv(columns, across * repeats);
  const int64_t outer = group.size / (t.rows * t.middle * t.columns);
  const int64_t items = across * down * patches_across * t.middle * patches_down * outer;

  ExpressionWriter writer(kernel, lanes);
  IndexSpace& space = writer.space();
  writer.Add(Definition{{kIndex, "item"}, "group * GROUP_SIZE + get_local_id(0)"});
  Index rest = space.Variable("item", items);
  const auto take = [&](int64_t count) {
    return space.Remainder(std::exchange(rest, space.Divide(rest, count)), count);
  };
  const Index near_column = take(across), near_row = take(down);
  const Index column = near_column + take(patches_across) * (across * repeats);
  const Index middle = take(t.middle);
  const std::string row = writer.Spell(near_row + take(patches_down) * down);
  const Index line = (rest * t.rows + space.Variable(row, t.rows)) * t.middle + middle;
  writer.Open(If{StrCat("item < ", kernel.Size(items), " && ", row, " < ", kernel.Size(t.rows))});
  std::vector<std::pair<Index, std::string>> places;
  for (int i = 0; i < repeats; ++i) {
    const std::string own = writer.Spell(column + i * across);
    places.emplace_back(line * t.columns + space.Variable(own, columns) * lanes,
                        writer.Let(kBool, StrCat(own, " < ", kernel.Size(columns))));
    // All loads come before the first store.
    if (repeats > 1)
      for (const ir::Node* node : group.stored)
        writer.Element(node, places[i].first, places[i].second);
  }
  for (const auto& [index, guard] : places) writer.Store(group.stored, index, lanes, guard);
  writer.Close();
  return kernel.Finish("map", writer.Take(), {CeilDiv(items, group_size), group_size});
}

}  // namespace

KernelCode WriteMapKernel(KernelWriter& kernel) {
  if (const auto transposition = FindTransposition(kernel))
    return WriteTransposingKernel(kernel, *transposition);
  const Group& group = kernel.group();
  const int lanes = ChooseLanes(kernel, group.size);
  const int64_t items = group.size / lanes;
  ExpressionWriter writer(kernel, lanes);
  writer.Add(Definition{{kIndex, "item"}, "group * GROUP_SIZE + get_local_id(0)"});
  writer.Open(If{"item < " + kernel.Size(items)});
  writer.Store(group.stored, writer.space().Variable("item", items) * lanes, lanes);
  writer.Close();
  const int group_size = kernel.target().group_size;
  return kernel.Finish("map", writer.Take(), {CeilDiv(items, group_size), group_size});
}

}  // namespace tf_opencl::compiler
