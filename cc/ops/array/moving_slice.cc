#include "cc/ops/array/moving_slice.h"

#include <algorithm>

#include "cc/ir/overwrite.h"

namespace tf_opencl::ops {
namespace {

// A small tensor on the host is most likely a shape, which has few offsets.
bool IsWorthMoving(const Value& x, const Values& offsets) {
  const bool is_shape = x.node()->on_host && x.size() <= 8;
  const auto is_known = [](const Value& offset) { return offset.node()->is_known; };
  return !is_shape && x.size() > 0 && x.size() < INT32_MAX &&
         !std::all_of(offsets.begin(), offsets.end(), is_known);
}

// Which term of a subscript takes each axis; -1 for none. Empty if the terms don't fit the rank.
Dims TermsOfAxes(const OpCall& call, int terms, int rank) {
  const int64_t all = (int64_t{1} << terms) - 1, ellipses = call.IntAttr("ellipsis_mask");
  const int64_t named = all & ~ellipses & ~call.IntAttr("new_axis_mask");
  const int unnamed = rank - __builtin_popcountll(named);
  if (unnamed < 0 || (ellipses & (ellipses - 1)) != 0) return {};
  Dims axes;
  for (int term = 0; term < terms; ++term) {
    if (named >> term & 1) axes.push_back(term);
    if (ellipses >> term & 1) axes.resize(axes.size() + unnamed, -1);
  }
  axes.resize(rank, -1);
  return axes;
}

}  // namespace

Value SliceThatMoves(OpCall& call) {
  const Value x = call.Input(0), begin = call.Input(1), size = call.Input(2);
  if (!IsWorthMoving(x, {begin})) return {};
  const Value whole = IntConstant(x.shape(), begin.dtype()), rest = whole - begin;
  const Value wanted = Select(size == -1, rest, size);
  const Dims sizes =
      call.ReadOutcome(Select((begin >= 0) & (wanted <= rest) & (begin <= whole), wanted, -1));
  return *std::min_element(sizes.begin(), sizes.end()) < 0 ? Value() : SliceAt(x, begin, sizes);
}

std::optional<MovingBox> SubscriptThatMoves(OpCall& call, const Value& x) {
  const Value begin = call.Input(1), end = call.Input(2), steps = call.Input(3);
  if (!IsWorthMoving(x, {begin, end}) || begin.rank() != 1 || begin.size() == 0 ||
      begin.size() >= 32 || end.shape() != begin.shape() || steps.shape() != begin.shape() ||
      SizeOf(begin.dtype()) < 4 || call.Ints(3) != Dims(begin.size(), 1)) {
    return {};
  }
  const Dims terms = TermsOfAxes(call, begin.size(), x.rank());
  if (terms.empty()) return {};
  const auto has = [&](const char* mask, int64_t term) {
    return term >= 0 && (call.IntAttr(mask) >> term & 1) != 0;
  };

  // Python's rules, for all axes at once. Where a bound is left out, it reads as the whole axis.
  const DType dtype = begin.dtype();
  Dims is_index, first_given, last_given;
  for (int64_t term : terms) {
    is_index.push_back(has("shrink_axis_mask", term));
    first_given.push_back(is_index.back() || !has("begin_mask", term) ? term : -1);
    last_given.push_back(has("end_mask", term) ? -1 : term);
  }
  const Value whole = IntConstant(x.shape(), dtype), last_terms = IntConstant(last_given);
  const auto from_start = [&](const Value& bound) {
    return Select(bound < 0, bound + whole, bound);
  };
  const Value first = from_start(Take(begin, IntConstant(first_given), 0));
  const Value last = Select(last_terms < 0, whole, from_start(Take(end, last_terms, 0)));
  const Value starts = Clamp(first, 0, whole);
  const Value of_index = Cast((first >= 0) & (first < whole), dtype) * 2 - 1;
  const Value of_range = Maximum(Clamp(last, 0, whole) - starts, 0);
  const Dims sizes = call.ReadOutcome(Select(IntConstant(is_index) != 0, of_index, of_range));
  if (*std::min_element(sizes.begin(), sizes.end()) < 0) return {};

  Dims shape;
  size_t axis = 0;
  for (int term = 0; term < begin.size(); ++term) {
    if (has("ellipsis_mask", term)) {
      while (axis < terms.size() && terms[axis] < 0) shape.push_back(sizes[axis++]);
    } else if (has("new_axis_mask", term)) {
      shape.push_back(1);
    } else if (const int64_t size = sizes[axis]; !is_index[axis++]) {
      shape.push_back(size);
    }
  }
  return MovingBox{starts, sizes, JoinDims({shape, SubDims(sizes, axis)})};
}

}  // namespace tf_opencl::ops
