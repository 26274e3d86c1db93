#include "cc/ir/in_place.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/overwrite.h"

namespace tf_opencl::ir {
namespace {

// Below this, writing everything is as quick as the launches that writing a part takes.
constexpr int64_t kLeastElements = 1 << 16;
// An element that is written alone needs its position too.
constexpr int64_t kCostOfAChange = 8;

// Where a tensor lies in a larger one: `rows` runs of `columns` elements, `stride` apart.
struct Band {
  bool operator==(const Band& other) const {
    return offset == other.offset && rows == other.rows && columns == other.columns &&
           (rows == 1 || stride == other.stride);
  }

  int64_t offset, rows, columns, stride;
};

// Where `inner`, which lies in the tensor that `outer` places, lies in the largest.
std::optional<Band> Compose(const Band& outer, const Band& inner) {
  const int64_t offset = outer.offset + inner.offset;
  if (outer.rows == 1) return Band{offset, inner.rows, inner.columns, inner.stride};
  const bool is_in_each_row = inner.rows == outer.rows && inner.stride == outer.columns &&
                              inner.offset + inner.columns <= outer.columns;
  if (!is_in_each_row) return std::nullopt;
  return Band{offset, outer.rows, inner.columns, outer.stride};
}

// Where in `input` the elements of `node` come from, if it is a plain part of that.
std::optional<Band> SourceIn(const Node* input, const Node* node) {
  if (node == input) return Band{0, 1, input->size, 0};
  const auto* view = node->As<ViewNode>();
  if (!view || node->operands.size() > 1 || view->axes.empty() || view->axes.size() > 2 ||
      view->axes.back().stride != 1) {
    return std::nullopt;
  }
  const std::optional<Band> outer = SourceIn(input, node->operands[0]);
  const int64_t columns = view->axes.back().size;
  const Band inner{view->offset, node->size / columns, columns, view->axes[0].stride};
  return outer ? Compose(*outer, inner) : std::nullopt;
}

class Changes {
 public:
  explicit Changes(const Node* input) : input_(input) {}

  // Notes what it takes to make `place` hold the node. Returns how many rounds that needs.
  size_t Collect(const Node* node, const Band& place) {
    if (SourceIn(input_, node) == place) return 0;
    if (const auto* overwrite = node->As<OverwriteNode>()) {
      const size_t round = Collect(node->operands[0], place);
      const Value starts(node->operands[1], {node->operands[1]->size});
      const Value positions = Reshape(Positions(place), overwrite->shape);
      return Add(round, place.offset, SliceAt(positions, starts, overwrite->box),
                 node->operands[2]);
    }
    const std::optional<std::vector<Band>> places = PlacesOfPieces(node, place);
    if (!places) return Add(0, place.offset, Positions(place), node);
    size_t rounds = 0;
    for (size_t i = 0; i < places->size(); ++i)
      rounds = std::max(rounds, Collect(node->operands[i], (*places)[i]));
    return rounds;
  }

  bool Pays() const { return count_ > 0 && count_ * kCostOfAChange <= input_->size; }

  const Node* Apply() const {
    std::vector<Routine> steps;
    for (const Round& round : rounds_) {
      Routine& step = steps.emplace_back();
      step.file = "routines/overwrite";
      step.entry = "overwrite";
      step.inputs = {round.AllPositions(), Concat(round.elements, 0)};
      step.defines = {{"T", StorageTypeName(input_->dtype)},
                      {"POSITION", StorageTypeName(IndexType(input_->size))}};
      step.items = step.inputs[0].size();
    }
    steps[0].outputs = {Value(input_, {input_->size})};
    return RunInTurn(steps)[0].node();
  }

 private:
  // No element is changed twice in one round.
  struct Round {
    // The layers of a cache all change in the same place, which one short kernel can work out.
    Value AllPositions() const {
      const DType dtype = positions[0].dtype();
      const auto is_alike = [&](const Value& own) { return own.node() == positions[0].node(); };
      if (positions.size() > 1 && std::all_of(positions.begin(), positions.end(), is_alike))
        return Flatten(ExpandDims(IntConstant(offsets, dtype), 1) + positions[0]);
      Values moved;
      for (size_t i = 0; i < positions.size(); ++i) moved.push_back(positions[i] + offsets[i]);
      return Concat(moved, 0);
    }

    Dims offsets;
    Values positions, elements;  // Each piece's positions count from its offset.
  };

  static std::optional<std::vector<Band>> PlacesOfPieces(const Node* node, const Band& place) {
    const auto* concat = node->As<ConcatNode>();
    if (!concat) return std::nullopt;
    std::vector<Band> places;
    Band piece{0, concat->rows, 0, node->size / concat->rows};
    for (const Node* operand : node->operands) {
      piece.offset += std::exchange(piece.columns, operand->size / concat->rows);
      const std::optional<Band> composed = Compose(place, piece);
      if (!composed) return std::nullopt;
      places.push_back(*composed);
    }
    return places;
  }

  Value Positions(const Band& place) const {
    return Strided(Iota({input_->size}, 0, IndexType(input_->size)), {place.rows, place.columns},
                   {place.stride, 1});
  }

  size_t Add(size_t round, int64_t offset, const Value& positions, const Node* elements) {
    if (round == rounds_.size()) rounds_.emplace_back();
    rounds_[round].offsets.push_back(offset);
    rounds_[round].positions.push_back(Flatten(positions));
    rounds_[round].elements.emplace_back(elements, Dims{elements->size});
    count_ += elements->size;
    return round + 1;
  }

  const Node* input_;
  std::vector<Round> rounds_;
  int64_t count_ = 0;
};

// Whether routines, such as a scatter, make the value from their own copy of the input.
bool StartsAs(const Node* input, const Node* value) {
  while (const auto* result = value->As<ResultNode>()) {
    value = InitialOf(value->operands[0], result->output);
    if (!value) return false;
  }
  return value->As<CopyNode>() && value->As<CopyNode>()->tag != 0 && value->operands[0] == input;
}

}  // namespace

const Node* AsChangeOf(const Node* input, const Node* value) {
  if (value->size < kLeastElements || value->size != input->size || value->dtype != input->dtype)
    return nullptr;
  if (value->As<ResultNode>()) return StartsAs(input, value) ? value : nullptr;
  if (!value->As<OverwriteNode>() && !value->As<ConcatNode>()) return nullptr;
  Changes changes(input);
  changes.Collect(value, {0, 1, value->size, 0});
  return changes.Pays() ? changes.Apply() : nullptr;
}

}  // namespace tf_opencl::ir
