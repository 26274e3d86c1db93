#include "cc/schedule/stream/formula.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <string>
#include <unordered_map>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/views.h"
#include "cc/schedule/index.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

bool IsStage(const Node* node) { return node->As<ir::ReduceNode>() || node->As<ir::ProductNode>(); }

// Follows one element of a formula down to the largest tensor in it.
class Tracer {
 public:
  explicit Tracer(const ir::Nodes& ancestors) {
    for (const Node* node : ancestors) {
      int64_t& bytes = largest_[node];
      if (node->As<ir::PlaceholderNode>()) bytes = node->bytes();
      for (const Node* operand : node->operands) bytes = std::max(bytes, largest_[operand]);
    }
  }

  struct Place {
    const Node* source;
    Index index;
  };

  // Padding and the indices of gathers are ignored.
  Place Trace(IndexSpace& space, Place place) const {
    for (const Node*& node = place.source; !node->operands.empty();) {
      const Node* next = node->operands[0];
      if (const auto* view = node->As<ir::ViewNode>()) {
        place.index = space.InSource(*view, place.index).index;
      } else if (!node->As<ir::GatherNode>()) {
        next = *std::max_element(
            node->operands.begin(), node->operands.end(),
            [&](const Node* a, const Node* b) { return largest_.at(a) < largest_.at(b); });
      }
      if (const auto* concat = node->As<ir::ConcatNode>()) {
        const int64_t columns = node->size / concat->rows, own = next->size / concat->rows;
        place.index = space.Divide(place.index, columns) * own +
                      space.Remainder(space.Remainder(place.index, columns), own);
      }
      node = next;
    }
    return place;
  }

 private:
  std::unordered_map<const Node*, int64_t> largest_;
};

// Visits each element that one element of a formula is made of.
class Assessor {
 public:
  explicit Assessor(int64_t batch) : batch_(batch), matrix_(space_.Variable("matrix", batch)) {}

  std::optional<int> Assess(const Node* node) {
    const int64_t size = node->size / batch_;
    return Visit(node, matrix_ * size + space_.Variable("element", size)) ? std::optional(cost_)
                                                                          : std::nullopt;
  }

 private:
  bool Visit(const Node* node, const Index& index) {
    constexpr size_t kMostElements = 1024;
    if (!seen_.insert(StrCat(node->id, '@', index.Key())).second) return true;
    if (seen_.size() > kMostElements) return false;
    if (IsStage(node)) {
      return batch_ == 1 || (node->size % batch_ == 0 &&
                             space_.Divide(index, node->size / batch_).Key() == matrix_.Key());
    }
    const auto* map = node->As<ir::MapNode>();
    if (map && node->size > 1)
      cost_ += map->op == ir::MapOp::kCall ? (map->file.empty() ? 8 : 40) : 1;
    for (size_t i = 0; i < node->operands.size(); ++i) {
      const Node* operand = node->operands[i];
      const auto* view = node->As<ir::ViewNode>();
      Index inner = index;
      if (view && i == 0) {
        inner = space_.InSource(*view, index).index;
      } else if (!map) {
        inner = space_.Variable(StrCat("anywhere", seen_.size()), operand->size);
      }
      if (!Visit(operand, operand->size == 1 ? 0 : inner)) return false;
    }
    return true;
  }

  IndexSpace space_;
  const int64_t batch_;
  const Index matrix_;
  std::set<std::string> seen_;
  int cost_ = 0;
};

}  // namespace

ir::Nodes ProductsOf(const Node* formula) {
  ir::Nodes found = {formula}, products;
  for (size_t i = 0; i < found.size(); ++i) {
    const Node* node = found[i];
    if (node->As<ir::ProductNode>()) products.push_back(node);
    if (!node->As<ir::MapNode>()) continue;
    for (const Node* operand : node->operands) {
      if (!std::count(found.begin(), found.end(), operand)) found.push_back(operand);
    }
  }
  return products;
}

ir::Nodes StagesOf(const Node* formula) {
  const ir::Nodes products = ProductsOf(formula);
  ir::Nodes stages;
  for (const Node* node : ir::Ancestors({formula})) {
    if (IsStage(node) && !std::count(products.begin(), products.end(), node))
      stages.push_back(node);
  }
  return stages;
}

bool HasSiblings(const ir::StreamNode& stream) {
  return stream.columns > ProductsOf(stream.formula)[0]->As<ir::ProductNode>()->n;
}

bool HasStage(const Node* node) {
  const ir::Nodes ancestors = ir::Ancestors({node});
  return std::any_of(ancestors.begin(), ancestors.end(), IsStage);
}

bool IsPlain(const Node* node) {
  while (node->As<ir::ViewNode>() ||
         (node->Is(ir::MapOp::kCast) && node->bytes() > node->operands[0]->bytes())) {
    node = node->operands[0];
  }
  return node->operands.empty();
}

ir::Nodes SourcesBesideStages(const Node* node) {
  ir::Nodes sources;
  ir::Ancestors({node}, [&](const Node* part) {
    if (HasStage(part)) return part->As<ir::MapNode>() != nullptr;
    sources.push_back(part);
    return false;
  });
  return sources;
}

int64_t EvenGroupSize(int64_t k, int64_t groups) {
  const int64_t least = CeilDiv(k, groups), round = NextPowerOfTwo(least);
  return CeilDiv(k, round) == groups ? round : least;
}

std::optional<DenormalCodes> AsDenormalCodes(const Node* weights) {
  if (!weights->Is(ir::MapOp::kSub) || !weights->operands[0]->Is(ir::MapOp::kMul))
    return std::nullopt;
  const Node *lifted = weights->operands[0]->operands[0], *unit = weights->operands[0]->operands[1];
  if (!lifted->Is(ir::MapOp::kMul) || !lifted->operands[0]->Is(ir::MapOp::kBitcast))
    return std::nullopt;
  if (ir::UnderViews(lifted->operands[1]) != ir::Literal(kLift, ir::DType::kFloat32).node())
    return std::nullopt;
  return DenormalCodes{lifted->operands[0], unit, weights->operands[1]};
}

Weights WeightsOf(const Node* product) {
  const ir::ProductNode& sizes = *product->As<ir::ProductNode>();
  const Node* weights = product->operands[1];
  const ir::Nodes ancestors = ir::Ancestors({weights});
  const Tracer tracer(ancestors);
  IndexSpace space;
  const auto place_of = [&](int64_t index) { return tracer.Trace(space, {weights, index}); };
  const Node* source = place_of(0).source;
  // Over two steps, since one may stay within a byte.
  const auto bits_along = [&](int64_t stride, int64_t size) {
    const int64_t steps = std::min<int64_t>(2, size - 1);
    const int64_t distance =
        std::abs(place_of(steps * stride).index.constant - place_of(0).index.constant);
    return distance ? distance * 8 * ir::SizeOf(source->dtype) / steps : INT64_MAX;
  };
  const int64_t along_k = bits_along(sizes.n, sizes.k), along_n = bits_along(1, sizes.n);
  const int64_t bits = std::min(along_k, along_n);
  Weights found{
      source, along_k < along_n, bits == 4 || bits == 8 || bits == 16 ? int(bits) : 32, 0, false,
      {}};

  for (const Node* node : ancestors) {
    found.maps += node->As<ir::MapNode>() && 2 * node->size >= weights->size;
    found.has_groups |= node->As<ir::GatherNode>() && node->operands[1]->size % sizes.k == 0;
    if (node->Is(ir::MapOp::kSelect) && ir::UnderViews(node->operands[0])->size == 1 &&
        node->size == sizes.k && node->operands[2]->As<ir::PlaceholderNode>()) {
      const int64_t groups = ir::UnderViews(node->operands[1])->size;
      found.guesses.push_back({node, EvenGroupSize(sizes.k, groups)});
    }
  }
  return found;
}

std::optional<int> CostOfElement(const Node* node, int64_t batch) {
  return Assessor(batch).Assess(node);
}

}  // namespace tf_opencl::compiler
