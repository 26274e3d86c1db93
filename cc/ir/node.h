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

namespace tf_opencl::ir {

struct Chain;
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
  // If set, the compiler writes the code (see chain.h).
  std::shared_ptr<const Chain> chain = {};
  int scratch_per_lane = 0;
  int scratch_per_group = 0;
  int lanes = 0;
};

// An output of the routine that is operand 0.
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
                   ReduceNode, ProductNode, RoutineNode, ResultNode, CopyNode, ListNode>;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&detail);
  }
  bool Is(MapOp op) const { return As<MapNode>() && As<MapNode>()->op == op; }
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

}  // namespace tf_opencl::ir

#endif  // TF_OPENCL_CC_IR_NODE_H_
