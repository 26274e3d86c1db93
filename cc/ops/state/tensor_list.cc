// Tensor lists that begin and end inside one cluster, as those of a recurrent layer do. They are
// lists of lazy values, and cost no launch. cc/executor/loop_lists.h has the same ops for all steps
// of a loop at once.

#include <algorithm>
#include <utility>

#include "cc/ir/list.h"
#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

using PartialShape = std::optional<Dims>;

PartialShape ShapeInput(OpCall& call, int index) {
  const Dims sizes = call.Ints(index);
  if (call.Input(index).rank() > 0) return sizes;
  Require(sizes[0] == -1,
          "The only valid scalar shape tensor is the fully unknown shape specified as -1.");
  return std::nullopt;
}

PartialShape Merge(PartialShape a, const PartialShape& b) {
  if (!a || !b) return a ? a : b;
  Require(a->size() == b->size(), "Incompatible ranks during merge: ", *a, " vs. ", *b);
  for (size_t i = 0; i < a->size(); ++i) {
    int64_t& size = (*a)[i];
    Require(size == (*b)[i] || size < 0 || (*b)[i] < 0, "Incompatible shapes during merge: ", *a,
            " vs. ", *b);
    size = std::max(size, (*b)[i]);
  }
  return a;
}

bool IsKnown(const PartialShape& shape) {
  return shape && !std::count(shape->begin(), shape->end(), -1);
}

// What an item that was never set reads as. The input `hint` may say more about its shape.
Value Unset(OpCall& call, const List& list, int hint) {
  PartialShape shape = Merge(list.element_shape, ShapeInput(call, hint));
  for (const auto& item : list.items) {
    if (item && !IsKnown(shape)) shape = Merge(shape, item.shape());
  }
  Require(IsKnown(shape),
          "Trying to read an uninitialized tensor but element_shape is not fully defined");
  return Zeros(*shape, call.TypeAttr("element_dtype"));
}

Value Get(OpCall& call, const List& list, int64_t index, int hint) {
  Require(index >= 0 && index < static_cast<int64_t>(list.items.size()),
          "Trying to access element ", index, " in a list with ", list.items.size(), " elements.");
  return list.items[index] ? list.items[index].value() : Unset(call, list, hint);
}

Item ItemFor(const List& list, const Value& x) {
  Merge(list.element_shape, x.shape());
  return Item(x);
}

Results Empty(OpCall& call) { return HandleOf({ShapeInput(call, 0)}); }

Results Reserve(OpCall& call) {
  List list{ShapeInput(call, 0)};
  RequireRank(call.Input(1), 0, "num_elements");
  const int64_t count = call.ReadOutcome(call.Input(1))[0];
  Require(count >= 0, "The num_elements to reserve must be a non negative number, but got ", count);
  list.items.resize(count);
  return HandleOf(list);
}

Results FromTensor(OpCall& call) {
  const Value x = call.Input(0);
  RequireMinRank(x, 1, "tensor");
  List list{ShapeInput(call, 1)};
  if (x.dim(0) > 0) Merge(list.element_shape, SubDims(x.shape(), 1));
  const Item whole(x);
  for (int64_t i = 0; i < x.dim(0); ++i) list.items.push_back(whole.Row(i));
  return HandleOf(list);
}

Results GetItem(OpCall& call) { return Get(call, ListOf(call.Input(0)), call.Int(1), 2); }

Results SetItem(OpCall& call) {
  List list = ListOf(call.Input(0));
  const int64_t index = call.Int(1);
  const bool grows = call.BoolAttr("resize_if_index_out_of_bounds");
  if (grows && index >= static_cast<int64_t>(list.items.size())) list.items.resize(index + 1);
  Require(index >= 0 && index < static_cast<int64_t>(list.items.size()),
          "Trying to modify element ", index, " in a list with ", list.items.size(), " elements.");
  list.items[index] = ItemFor(list, call.Input(2));
  return HandleOf(list);
}

Results PushBack(OpCall& call) {
  List list = ListOf(call.Input(0));
  list.items.push_back(ItemFor(list, call.Input(1)));
  return HandleOf(list);
}

Results PopBack(OpCall& call) {
  List list = ListOf(call.Input(0));
  Require(!list.items.empty(), "Trying to pop from an empty list.");
  const Value last = Get(call, list, list.items.size() - 1, 1);
  list.items.pop_back();
  return {HandleOf(list), last};
}

Results StackItems(OpCall& call) {
  const List& list = ListOf(call.Input(0));
  const int64_t count = list.items.size(), expected = call.IntAttr("num_elements");
  Require(expected == -1 || expected == count, "Operation expected a list with ", expected,
          " elements but got a list with ", count, " elements.");
  if (count == 0) return SliceAxis(ExpandDims(Unset(call, list, 1), 0), 0, 0, 0);
  Items items = list.items;
  if (std::count(items.begin(), items.end(), Item()))
    std::replace(items.begin(), items.end(), Item(), Item(Unset(call, list, 1)));
  return StackOf(items);
}

Results Length(OpCall& call) {
  return IntScalar(ListOf(call.Input(0)).items.size(), DType::kInt32);
}

Results ElementShape(OpCall& call) {
  const PartialShape& shape = ListOf(call.Input(0)).element_shape;
  return shape ? IntConstant(*shape) : IntScalar(-1);
}

Value ZerosLike(const Value& handle) {
  List list = ListOf(handle);
  Item zeros;
  for (Item& item : list.items) {
    if (item.IsBlank()) continue;
    if (item.dtype() == DType::kVariant) {
      zeros = Item(ZerosLike(item.value()));
    } else if (!zeros || zeros.shape() != item.shape()) {
      zeros = Item(Zeros(item.shape(), item.dtype()));
    }
    item = zeros;
  }
  return HandleOf(list);
}

Results ZerosLikeList(OpCall& call) { return ZerosLike(call.Input(0)); }

// A loop around another keeps that one's lists in lists.
Value Add(const Value& a, const Value& b) {
  List sum = ListOf(a);
  Items terms = ListOf(b).items;
  Require(terms.size() == sum.items.size(),
          "Trying to add two lists of tensors with different lengths.");
  sum.element_shape = Merge(sum.element_shape, ListOf(b).element_shape);
  for (size_t i = 0; i < terms.size(); ++i) {
    if (sum.items[i] && terms[i] && terms[i].dtype() == DType::kVariant)
      sum.items[i] = Item(Add(sum.items[i].value(), std::exchange(terms[i], {}).value()));
  }
  sum.items = SumOf(std::move(sum.items), terms);
  return HandleOf(sum);
}

Results AddLists(OpCall& call) {
  Value sum = call.Input(0);
  for (int input = 1; input < call.num_inputs(); ++input) sum = Add(sum, call.Input(input));
  return sum;
}

TF_OPENCL_REGISTER_OPS {
  constexpr TypeSet kOrLists = kAllTypes | DType::kVariant;
  Register("EmptyTensorList", Empty)
      .Types("element_dtype", kOrLists)
      .Host({"element_shape"})
      .InClustersOnly();
  Register("TensorListReserve", Reserve).Host({"element_shape", "num_elements"}).InClustersOnly();
  Register("TensorListFromTensor", FromTensor).Host({"element_shape"}).InClustersOnly();
  Register("TensorListGetItem", GetItem).Host({"index", "element_shape"}).InClustersOnly();
  Register("TensorListSetItem", SetItem).Host({"index"}).InClustersOnly();
  Register("TensorListPushBack", PushBack).Types("element_dtype", kOrLists).InClustersOnly();
  Register("TensorListPopBack", PopBack)
      .Types("element_dtype", kOrLists)
      .Host({"element_shape"})
      .InClustersOnly();
  Register("TensorListStack", StackItems).Host({"element_shape"}).InClustersOnly();
  Register("TensorListLength", Length).ShapeOnly().InClustersOnly();
  Register("TensorListElementShape", ElementShape).ShapeOnly().InClustersOnly();
  // These stand in for ZerosLike and AddN where the type is variant.
  Register("ZerosLikeOfLists", ZerosLikeList).T(DType::kVariant).InClustersOnly();
  Register("AddNOfLists", AddLists).T(DType::kVariant).InClustersOnly();
}

}  // namespace
}  // namespace tf_opencl::ops
