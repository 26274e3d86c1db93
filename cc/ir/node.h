// The primitives. A node is a flat run of elements: shapes belong to Values, so reshaping is free.

#ifndef TF_OPENCL_CC_IR_NODE_H_
#define TF_OPENCL_CC_IR_NODE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "cc/ir/dtype.h"
#include "cc/ir/reduce.h"
#include "cc/ir/shape.h"
#include "cc/ir/value.h"
#include "cc/ir/window.h"

namespace tf_opencl::ir {

struct List;

// A tensor that is bound anew for each run.
struct InputNode {
  int slot;
  bool in_host_memory;
  bool aligned;  // To kVectorAlignment bytes.
};

constexpr int kVectorAlignment = 16;

struct ConstantNode {
  std::string bytes;
  bool is_literal = false;
};

// Each element is its own position.
struct IotaNode {};

enum class MapOp {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kRem,
  kMin,
  kMax,
  kNeg,
  kEq,
  kNe,
  kLt,
  kLe,
  kAnd,
  kOr,
  kXor,
  kNot,
  kShl,
  kShr,
  kSelect,
  kCast,
  kBitcast,
  kReal,
  kImag,
  kComplex,
  kCall,
};

inline MapOp CombinerOf(Reduction reduction) {
  constexpr MapOp kCombiners[] = {MapOp::kAdd, MapOp::kMul, MapOp::kMin, MapOp::kMax};
  return kCombiners[static_cast<int>(reduction)];
}

// Element-wise, on operands of the node's own size.
struct MapNode {
  MapOp op;
  std::string function = {};  // For kCall,
  std::string file = {};      // which is a built-in if this is empty.
};

// Reads operand 0 through strides. Where a coordinate is outside [low, high), the element is the
// scalar operand 1 instead.
struct ViewNode {
  struct Axis {
    int64_t size;
    int64_t stride;
    int64_t low;
    int64_t high;

    bool padded() const { return low > 0 || high < size; }
  };
  std::vector<Axis> axes;
  int64_t offset;
};

// Each operand is a matrix of `rows` rows. They are set side by side.
struct ConcatNode {
  int64_t rows;
  // Each operand is written straight to its place, instead of being picked by whoever reads this.
  bool in_place = false;
};

// Operand 0 is a matrix of `columns` columns. Operand 1 picks its rows; one out of range is zeros.
struct GatherNode {
  int64_t columns;
};

// Reduces [outer, length, inner] to [outer, parts, inner]. Each part covers a stretch of `length`.
struct ReduceNode {
  enum class Method {
    kPlain,
    // A product of pairs (f, e), held as complex numbers, which mean f * 2^e. It can't overflow on
    // the way, so the order of the factors affects only the rounding.
    kScaled,
    // A sum of the squared distances of the elements from their own mean.
    kCentered,
  };

  Reduction reduction;
  int64_t outer;
  int64_t length;
  int64_t inner;
  bool is_window = false;
  int64_t parts = 1;
  Method method = Method::kPlain;
};

// [batch, m, k] by [batch, k, n] gives [parts, batch, m, n]. Each part covers a stretch of k.
struct ProductNode {
  int64_t batch;
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t parts = 1;
  bool in_full_precision = false;  // Never TF32.

  double multiplications() const { return static_cast<double>(batch) * m * n * k; }
};

// Has no elements of its own: see ResultNode. Its operands are the inputs, followed by a private
// copy for each output that has an initial value, or by the results of the step before.
struct RoutineNode {
  struct Output {
    DType dtype;
    int64_t size;
    int initial_operand;  // -1 for none.
  };
  std::string file;
  std::string entry;
  std::string source;
  std::map<std::string, std::string> defines;
  int num_inputs;
  std::vector<Output> outputs;
  Dims sizes;
  int64_t items;
  bool cooperative;
  int scratch_per_lane = 0;
  int scratch_per_group = 0;
  int lanes = 0;
};

// Products of matrices that are themselves functions of products, as in attention and its
// gradients. The matrices in the middle, [batch, queries, keys], are never stored. Like a routine,
// it has results in place of elements.
//
// Each result has a row for each position on the chain's own axis, which is the queries or the
// keys, and is a sum over the other, passing axis. A matrix is [batch, its axis, depth].
//
// The nodes and values in here are formulas, which are computed inside the chain's kernel. They
// reach the rest of the graph only through placeholders.
struct ChainNode {
  // The placeholder `scores` means own x passing^T.
  struct Inner {
    const Node* scores;
    Value own, passing;
  };
  // A result, of type `dtype`: the formula `weights` times `passing`.
  struct Outer {
    const Node* weights;
    Value passing;
    DType dtype;
  };
  // The placeholder `truth` means the bits of the formula `words`, which is [batch, own axis,
  // words]. A word holds 32 positions on the passing axis, from its lowest bit up.
  struct Mask {
    const Node* truth;
    const Node* words;
  };
  static constexpr int kBlock = 64;

  int64_t own_size() const { return owns_keys ? keys : queries; }
  int64_t passing_size() const { return owns_keys ? queries : keys; }
  int num_results() const { return static_cast<int>(outer.size()) + (softmax ? 2 : 0); }

  int64_t batch, queries, keys;
  bool owns_keys = false;
  std::vector<Inner> inner = {};
  std::vector<Outer> outer = {};
  // If set, the placeholder `softmax` means the softmax of the formula `logits` over the keys, and
  // the weights are proportional to it. Two more results then hold each query's largest logit, and
  // the binary logarithm of its sum of exp(logit - largest).
  const Node* logits = nullptr;
  const Node* softmax = nullptr;
  std::vector<Mask> masks = {};
  // If set, a formula [batch, blocks of the own axis, 2]: the first block of the passing axis that
  // has any weights other than zero, and the block after the last.
  const Node* reach = nullptr;
};

// Computes its formulas `steps` times. The first operands are the initial values of its states, for
// which their placeholders stand in each step. The other placeholder is the step's number, an
// int32. Its results are the last value of each state, and then each series: one formula's values
// in all steps, stacked.
struct LoopNode {
  int64_t steps;
  std::vector<const Node*> next;  // For each state, what the next step gets.
  std::vector<const Node*> series;
  // If not 0, whatever depends on a state consists of so many rows, which never meet. One kernel
  // then runs all steps, and each of its work-groups owns `group_rows`.
  int64_t rows = 0, group_rows = 0;
};

// A product of few rows, whose kernel reads the other operand, its weights, once. The elements are
// those of `formula`, which reaches the rest of the graph only through placeholders. It holds the
// product, or two with the same rows, and what is computed on the way to and from them.
struct StreamNode {
  const Node* formula;
  int64_t columns;  // Of all the streams with these rows, which can share a launch.
};

// In a formula, one of the operands of the node that has the formula, or else one of the values
// that this node supplies.
struct PlaceholderNode {
  int number;
  bool is_operand;
};

// A convolution or one of its gradients. Of the image, the filter and the output, it computes one
// from the other two, as convolution.h has them. One that outlasts the passes runs as a stencil.
struct ConvolutionNode {
  enum class Direction { kForward, kInput, kFilter };

  Dims image() const { return JoinDims({{batch}, window.input, {channels}}); }
  Dims filter() const { return JoinDims({window.taps, {channels / groups, features}}); }
  Dims output() const { return window.OutputShape(batch, features); }
  bool is_depthwise() const { return groups > 1 && groups == channels; }
  double multiplications() const {
    return static_cast<double>(batch) * NumElements(window.output) * NumElements(filter());
  }

  Direction direction;
  int64_t batch, channels, features, groups;
  Window window;
  int64_t parts = 1;  // The filter's gradient is the sum of this many, which come one by one.
};

// Operand 0, of `shape`, with operand 2 written over a box of it. Operand 1 says where that starts.
struct OverwriteNode {
  Dims shape;
  Dims box;
};

// A result of the routine, chain or loop that is operand 0.
struct ResultNode {
  int output;
};

// Operand 0, in memory of its own. Copies with different tags are never merged.
struct CopyNode {
  int tag = 0;
};

// Stands for a List (see list.h), which lasts only while ops are recorded.
struct ListNode {
  std::shared_ptr<const List> list;
};

struct Node {
  using Detail =
      std::variant<InputNode, ConstantNode, IotaNode, MapNode, ViewNode, ConcatNode, GatherNode,
                   ReduceNode, ProductNode, RoutineNode, ChainNode, StreamNode, PlaceholderNode,
                   ConvolutionNode, OverwriteNode, ResultNode, CopyNode, ListNode, LoopNode>;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&detail);
  }
  bool Is(MapOp op) const { return As<MapNode>() && As<MapNode>()->op == op; }
  bool HasResults() const { return As<RoutineNode>() || As<ChainNode>() || As<LoopNode>(); }
  int64_t bytes() const { return size * SizeOf(dtype); }

  Detail detail;
  DType dtype;
  int64_t size;
  std::vector<const Node*> operands = {};

  // The graph sets the rest.
  int id = 0;             // Greater than that of each operand.
  int origin = 0;         // The op that was being recorded.
  bool on_host = false;   // Evaluate can compute it.
  bool is_known = false;  // It depends on no input.
};

using Nodes = std::vector<const Node*>;

// Whether the node's memory, if it has any, starts at a multiple of kVectorAlignment.
inline bool IsAligned(const Node* node) {
  const auto* input = node->As<InputNode>();
  return !input || input->aligned || input->in_host_memory;
}

inline bool IsGiven(const Node* node) { return node->As<InputNode>() || node->As<ConstantNode>(); }

// A concatenation whose operands are written in place.
inline bool IsAssembled(const Node* node) {
  return node->As<ConcatNode>() && node->As<ConcatNode>()->in_place;
}

// The tensor that `node` is a view of, or else the node itself.
inline const Node* UnderViews(const Node* node) {
  while (node->As<ViewNode>()) node = node->operands[0];
  return node;
}

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_NODE_H_
