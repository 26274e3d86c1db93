#include "cc/ir/list.h"

#include <map>
#include <utility>

#include "cc/base/error.h"
#include "cc/ir/graph.h"
#include "cc/ir/views.h"

namespace tf_opencl::ir {

Item Item::Row(int64_t row) const {
  Item item = *this;
  item.row_ = row;
  return item;
}

Value Item::value() const { return row_ < 0 ? *tensor_ : Pick(*tensor_, 0, row_); }

Dims Item::shape() const { return SubDims(tensor_->shape(), row_ >= 0); }

bool Item::IsBlank() const { return !tensor_ || IsZeros(*tensor_); }

bool Item::operator==(const Item& other) const {
  if (!tensor_ || !other.tensor_) return tensor_ == other.tensor_;
  return row_ == other.row_ && tensor_->node() == other.tensor_->node() &&
         tensor_->shape() == other.tensor_->shape();
}

Value HandleOf(List list) {
  return {AddNode(ListNode{std::make_shared<const List>(std::move(list))}, DType::kVariant, 1), {}};
}

const List& ListOf(const Value& handle) {
  const auto* node = handle.node()->As<ListNode>();
  Require(node != nullptr, "a tensor of type ", handle.dtype(), " is not a list");
  return *node->list;
}

Value StackOf(const Items& items) {
  const Dims shape = items.at(0).shape();
  const int64_t size = NumElements(shape);
  Values runs;
  for (size_t first = 0, end; first < items.size(); first = end) {
    const Item& lead = items[first];
    Require(lead.shape() == shape, "can't stack the shapes ", shape, " and ", lead.shape());
    const bool has_rows = lead.row_ >= 0 && first + 1 < items.size() && items[first + 1].row_ >= 0;
    const int64_t step = has_rows ? items[first + 1].row_ - lead.row_ : 0;
    for (end = first + 1; end < items.size(); ++end) {
      const int64_t row = lead.row_ + step * static_cast<int64_t>(end - first);
      if ((row < 0) != (lead.row_ < 0) || !(items[end] == lead.Row(row))) break;
    }
    const int64_t count = end - first;
    runs.push_back(Strided(*lead.tensor_, {count, size}, {step * size, 1},
                           std::max<int64_t>(lead.row_, 0) * size));
  }
  return Reshape(Concat(runs, 0), JoinDims({{static_cast<int64_t>(items.size())}, shape}));
}

Items SumOf(Items a, const Items& b) {
  // The gradient of a loop adds a list with one item that isn't zero in each step.
  std::map<std::pair<Dims, Dims>, std::vector<size_t>> overlaps;
  for (size_t i = 0; i < a.size(); ++i) {
    if (!a[i] || (b[i] && a[i].IsBlank())) {
      a[i] = b[i];
    } else if (!b[i].IsBlank()) {
      overlaps[{a[i].shape(), b[i].shape()}].push_back(i);
    }
  }
  // Stacking costs a copy, but adding one by one a node for each item.
  constexpr size_t kFewItems = 8;
  for (const auto& [shapes, places] : overlaps) {
    const DType dtype = a[places[0]].dtype();
    if (places.size() <= kFewItems || shapes.first != shapes.second) {
      for (size_t i : places) a[i] = Item(Cast(a[i].value() + b[i].value(), dtype));
      continue;
    }
    Items left, right;
    for (size_t i : places) {
      left.push_back(a[i]);
      right.push_back(b[i]);
    }
    const Item sums(Cast(StackOf(left) + StackOf(right), dtype));
    for (size_t row = 0; row < places.size(); ++row) a[places[row]] = sums.Row(row);
  }
  return a;
}

}  // namespace tf_opencl::ir
