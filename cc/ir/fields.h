// The name and the fields of each kind of node, for the code that compares, prints and parses them.
// A list that has fallen behind its struct doesn't compile.

#ifndef TF_OPENCL_CC_IR_FIELDS_H_
#define TF_OPENCL_CC_IR_FIELDS_H_

#include <algorithm>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "cc/ir/node.h"

namespace tf_opencl::ir {

template <typename T>
struct Fields;

#define TF_OPENCL_FIELDS(Type, name, ...)                     \
  template <>                                                 \
  struct Fields<Type> {                                       \
    static constexpr std::string_view kName = name;           \
    static constexpr std::string_view kFields = #__VA_ARGS__; \
    template <typename Record>                                \
    static auto Of(Record& record) {                          \
      auto& [__VA_ARGS__] = record;                           \
      return std::tie(__VA_ARGS__);                           \
    }                                                         \
  }

TF_OPENCL_FIELDS(InputNode, "input", slot, in_host_memory, aligned);
TF_OPENCL_FIELDS(ConstantNode, "constant", bytes, is_literal);
TF_OPENCL_FIELDS(MapNode, "map", op, function, file);
TF_OPENCL_FIELDS(ViewNode, "view", axes, offset);
TF_OPENCL_FIELDS(ViewNode::Axis, "axis", size, stride, low, high);
TF_OPENCL_FIELDS(ConcatNode, "concat", rows, in_place);
TF_OPENCL_FIELDS(GatherNode, "gather", columns);
TF_OPENCL_FIELDS(ReduceNode, "reduce", reduction, outer, length, inner, is_window, parts, method);
TF_OPENCL_FIELDS(ProductNode, "product", batch, m, n, k, parts, in_full_precision);
TF_OPENCL_FIELDS(RoutineNode, "routine", file, entry, source, defines, num_inputs, outputs, sizes,
                 items, cooperative, scratch_per_lane, scratch_per_group, lanes);
TF_OPENCL_FIELDS(RoutineNode::Output, "output", dtype, size, initial_operand);
TF_OPENCL_FIELDS(ChainNode, "chain", batch, queries, keys, owns_keys, inner, outer, logits, softmax,
                 masks, reach);
TF_OPENCL_FIELDS(ChainNode::Mask, "mask", truth, words);
TF_OPENCL_FIELDS(ChainNode::Inner, "inner", scores, own, passing);
TF_OPENCL_FIELDS(ChainNode::Outer, "outer", weights, passing, dtype);
TF_OPENCL_FIELDS(LoopNode, "loop", steps, next, series, rows, group_rows);
TF_OPENCL_FIELDS(StreamNode, "stream", formula, columns);
TF_OPENCL_FIELDS(PlaceholderNode, "placeholder", number, is_operand);
TF_OPENCL_FIELDS(ConvolutionNode, "convolution", direction, batch, channels, features, groups,
                 window, parts);
TF_OPENCL_FIELDS(Window, "window", input, taps, strides, dilations, before, output);
TF_OPENCL_FIELDS(OverwriteNode, "overwrite", shape, box);
TF_OPENCL_FIELDS(ResultNode, "result", output);
TF_OPENCL_FIELDS(CopyNode, "copy", tag);
TF_OPENCL_FIELDS(ListNode, "list", list);
#undef TF_OPENCL_FIELDS

template <>
struct Fields<IotaNode> {
  static constexpr std::string_view kName = "iota", kFields = "";
  static std::tuple<> Of(const IotaNode&) { return {}; }
};

// Calls visit(field) for each field in turn.
template <typename Record, typename Visit>
void ForEachField(Record& record, Visit&& visit) {
  std::apply([&](auto&... fields) { (visit(fields), ...); },
             Fields<std::remove_const_t<Record>>::Of(record));
}

// Takes the first name off a list such as Fields::kFields.
inline std::string_view TakeName(std::string_view& names) {
  const std::string_view name = names.substr(0, names.find(','));
  names.remove_prefix(std::min(names.size(), name.size() + 2));
  return name;
}

// The names of each enumeration's values, in their order.
constexpr std::string_view NamesOf(MapOp) {
  return "add, sub, mul, div, rem, min, max, neg, eq, ne, lt, le, and, or, xor, not, shl, shr, "
         "select, cast, bitcast, real, imag, complex, call";
}
constexpr std::string_view NamesOf(ConvolutionNode::Direction) { return "forward, input, filter"; }
constexpr std::string_view NamesOf(Reduction) { return "sum, prod, min, max"; }
constexpr std::string_view NamesOf(ReduceNode::Method) { return "plain, scaled, centered"; }

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_FIELDS_H_
