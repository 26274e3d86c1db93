#include "cc/schedule/product/operand.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>

#include "cc/base/strings.h"

namespace tf_opencl::compiler {

Position ProductOperand::Locate(IndexSpace& space, const Index& batch, const Index& row,
                                const Index& k) const {
  Position position{batch * (rows() * product().k) +
                    (side_ ? k * product().n + row : row * product().k + k)};
  for (const ir::Node* node = product_->operands[side_]; node != source_;
       node = node->operands[0]) {
    const Position inner = space.InSource(*node->As<ir::ViewNode>(), position.index);
    position.index = inner.index;
    position.never |= inner.never;
    position.bounds.insert(position.bounds.end(), inner.bounds.begin(), inner.bounds.end());
  }
  return position;
}

bool ProductOperand::IsStacked() const {
  const auto* concat = source_->As<ir::ConcatNode>();
  const int64_t count = source_->operands.size();
  if (!concat || concat->rows > 1 || concat->in_place || count != product().batch) return false;
  for (const ir::Node* piece : source_->operands) {
    if (piece->size * count != source_->size || piece->As<ir::ViewNode>()) return false;
  }
  IndexSpace space;
  const Index batch = space.Variable("batch", count), row = space.Variable("row", rows());
  const Position position = Locate(space, batch, row, space.Variable("k", product().k));
  return space.Divide(position.index, source_->size / count).Key() == batch.Key();
}

Access ProductOperand::FindAccess(int max_width) const {
  for (int width = max_width; width > 1; width /= 2) {
    for (bool along_k : {true, false}) {
      if (LiesInVectors({along_k, width})) return {along_k, width, CountBounds()};
    }
  }
  return {LeastStride(true) <= LeastStride(false), 1, CountBounds()};
}

std::optional<Strides> ProductOperand::FindStrides(Access access) const {
  if (std::max({product().batch, rows(), product().k}) > INT32_MAX / 2) return std::nullopt;
  IndexSpace space;
  const Index batch = space.Variable("batch", product().batch), row = space.Variable("row", rows());
  const Position position = Locate(space, batch, row, space.Variable("k", product().k));
  if (position.never || !position.bounds.empty()) return std::nullopt;
  std::map<std::string, int64_t> steps;
  for (const Index::Term& term : position.index.terms) {
    const IndexSpace::Atom& atom = space.atom(term.atom);
    if (atom.kind != IndexSpace::Atom::Kind::kVariable || term.coefficient < 0) return std::nullopt;
    steps[atom.name] = term.coefficient;
  }
  const int64_t line = steps[access.along_k ? "row" : "k"];
  if (steps[access.along_k ? "k" : "row"] != 1 || line < (access.along_k ? product().k : rows()))
    return std::nullopt;
  return Strides{position.index.constant, line, steps["batch"]};
}

bool ProductOperand::LiesInVectors(Access access) const {
  const int k_step = access.along_k ? access.width : 1, row_step = access.width / k_step;
  if (rows() % row_step || product().k % k_step) return false;
  // Each lane must come out as the first one, moved along by its number.
  IndexSpace space;
  const Index batch = space.Variable("batch", product().batch);
  const Index row = space.Variable("row", rows() / row_step) * row_step;
  const Index k = space.Variable("k", product().k / k_step) * k_step;
  std::string first;
  for (int lane = 0; lane < access.width; ++lane) {
    const Position position =
        access.along_k ? Locate(space, batch, row, k + lane) : Locate(space, batch, row + lane, k);
    const Index start = position.index + -lane;
    std::string key = StrCat(start.Key(), position.never ? "never" : "");
    for (const Bound& bound : position.bounds) key += bound.Key();
    if (lane == 0) first = key;
    if (key != first || !start.StepsBy(access.width) || start.constant % access.width) return false;
  }
  return true;
}

int ProductOperand::CountBounds() const {
  IndexSpace space;
  const Index batch = space.Variable("batch", product().batch), row = space.Variable("row", rows());
  return Locate(space, batch, row, space.Variable("k", product().k)).bounds.size();
}

int64_t ProductOperand::LeastStride(bool along_k) const {
  IndexSpace space;
  const Position position = along_k ? Locate(space, 0, 0, space.Variable("k", product().k))
                                    : Locate(space, 0, space.Variable("row", rows()), 0);
  int64_t least = INT64_MAX;
  for (const Index::Term& term : position.index.terms) {
    least = std::min(least, std::abs(term.coefficient));
  }
  return least;
}

}  // namespace tf_opencl::compiler
