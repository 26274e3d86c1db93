// Simplified indices agree with plain arithmetic, on random chains of views.

#include "cc/schedule/index.h"

#include <doctest/doctest.h>

#include <optional>
#include <random>

#include "cc/base/error.h"
#include "cc/ir/graph.h"
#include "cc/ir/views.h"

namespace tf_opencl::compiler {
namespace {

std::mt19937 random_bits(1);

int64_t Below(int64_t limit) { return random_bits() % limit; }

ir::Value RandomView(const ir::Value& x) {
  const int axis = Below(x.rank());
  const int64_t size = x.dim(axis), begin = Below(size), step = 1 + Below(3);
  switch (Below(6)) {
    case 0:
      return SwapAxes(x, axis, Below(x.rank()));
    case 1:
      return Reverse(x, {axis});
    case 2:
      return SliceAxis(x, axis, begin, (size - begin + step - 1) / step, step);
    case 3:
      return PadAxis(x, axis, Below(5), Below(5));
    case 4:
      return BroadcastTo(ExpandDims(x, axis), ir::WithDim(ExpandDims(x, axis).shape(), axis, step));
    default:
      return Reshape(x, {size, -1});
  }
}

// The value of an index whose one variable is `item`.
int64_t ValueOf(const IndexSpace& space, const Index& index, int64_t item) {
  int64_t sum = index.constant;
  for (const Index::Term& term : index.terms) {
    const IndexSpace::Atom& atom = space.atom(term.atom);
    int64_t value = item;
    if (atom.kind != IndexSpace::Atom::Kind::kVariable) {
      const int64_t numerator = ValueOf(space, atom.numerator, item);
      Ensure(numerator >= 0, "a numerator is negative");
      value = atom.kind == IndexSpace::Atom::Kind::kQuotient ? numerator / atom.divisor
                                                             : numerator % atom.divisor;
    }
    sum += term.coefficient * value;
  }
  return sum;
}

std::optional<int64_t> Simplified(const IndexSpace& space, const std::vector<Position>& chain,
                                  int64_t item) {
  for (const Position& position : chain) {
    if (position.never) return std::nullopt;
    for (const Bound& bound : position.bounds) {
      const int64_t value = ValueOf(space, bound.index, item);
      if (value < bound.low.value_or(value) || value >= bound.high.value_or(value + 1))
        return std::nullopt;
    }
  }
  return ValueOf(space, chain.back().index, item);
}

std::optional<int64_t> Plain(const ir::Node* node, int64_t index) {
  const auto* view = node->As<ir::ViewNode>();
  if (!view) return index;
  int64_t source = view->offset;
  for (auto axis = view->axes.rbegin(); axis != view->axes.rend(); index /= axis->size, ++axis) {
    if (index % axis->size < axis->low || index % axis->size >= axis->high) return std::nullopt;
    source += index % axis->size * axis->stride;
  }
  return Plain(node->operands[0], source);
}

void CheckRandomChain() {
  ir::Graph graph;
  const ir::Graph::Scope scope(graph);
  ir::Value x =
      ir::Input({0, false, true}, ir::DType::kFloat32, {1 + Below(4), 1 + Below(6), 1 + Below(8)});
  for (int i = Below(5); i >= 0; --i) x = RandomView(x);
  const int lanes = x.size() % 4 ? 1 : 4;
  for (int lane = 0; lane < lanes; ++lane) {
    IndexSpace space;
    std::vector<Position> chain = {{space.Variable("item", x.size() / lanes) * lanes + lane}};
    for (const ir::Node* node = x.node(); node->As<ir::ViewNode>(); node = node->operands[0]) {
      chain.push_back(space.InSource(*node->As<ir::ViewNode>(), chain.back().index));
    }
    for (int64_t item = 0; item < x.size() / lanes; ++item) {
      Ensure(Simplified(space, chain, item) == Plain(x.node(), item * lanes + lane), "element ",
             item * lanes + lane, " of a view of shape ", x.shape(), " is misplaced");
    }
  }
}

TEST_CASE("simplified indices agree with plain arithmetic") {
  for (int i = 0; i < 5000; ++i) CheckRandomChain();
}

}  // namespace
}  // namespace tf_opencl::compiler
