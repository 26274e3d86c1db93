#include "cc/plugin/tensor_array_kernels.h"

#include <algorithm>
#include <numeric>

#include "cc/plugin/abi/tensor_array.h"
#include "cc/plugin/catalog.h"
#include "cc/plugin/kernel_builder.h"

namespace tf_opencl::plugin {
namespace {

using abi::Context;
using abi::Memory;
using abi::Tensor;
using graph::NodeDef;
using ir::Dims;

// The elements of a tensor of int32 or int64 on the host.
Dims Integers(const Tensor& x, size_t rank, const char* name) {
  Require(x.shape().size() == rank, name, " must have rank ", rank, ", but has shape ", x.shape());
  const int64_t count = ir::NumElements(x.shape());
  const auto read = [count](const auto* first) { return Dims(first, first + count); };
  return x.dtype() == ir::DType::kInt32 ? read(static_cast<const int32_t*>(x.data()))
                                        : read(static_cast<const int64_t*>(x.data()));
}

Dims Known(const std::optional<Dims>& shape) {
  if (!shape || std::count(shape->begin(), shape->end(), -1))
    Fail(Code::kUnimplemented, "to read no elements, a TensorArray must know their whole shape");
  return *shape;
}

void SetJoined(const Context& context, const std::vector<Tensor>& pieces, const Dims& shape) {
  const ir::DType dtype = context.OutputType(0);
  const Tensor whole = context.Allocate(dtype, shape, MemoryOf(dtype));
  char* next = static_cast<char*>(whole.data());
  for (const Tensor& piece : pieces) {
    CopyBytes(next, piece.data(), piece.bytes());
    next += piece.bytes();
  }
  context.SetOutput(0, whole);
}

// Each piece gets memory of its own, since TensorFlow's kernels abort on unaligned tensors.
class Cutter {
 public:
  Cutter(const Context& context, const Tensor& whole)
      : context_(context), dtype_(whole.dtype()), next_(static_cast<const char*>(whole.data())) {}

  Tensor Next(const Dims& shape) {
    const Tensor piece = context_.Allocate(dtype_, shape, Memory::kDevice);
    CopyBytes(piece.data(), next_, piece.bytes());
    next_ += piece.bytes();
    return piece;
  }

 private:
  const Context& context_;
  const ir::DType dtype_;
  const char* next_;
};

void PassFlowOn(const Context& context) { context.SetOutput(0, context.Input(3)); }

void Read(const Context& context, const NodeDef&) {
  const int index = Integers(context.Input(1), 0, "index")[0];
  const Tensor value = abi::TensorArray(context, context.OutputType(0)).Read(index);
  const bool moves = MemoryOf(value.dtype()) == Memory::kHost;
  context.SetOutput(0, moves ? context.CopyOf(value, Memory::kHost) : value);
}

void Write(const Context& context, const NodeDef&) {
  const int index = Integers(context.Input(1), 0, "index")[0];
  const Tensor value = context.Input(2);
  const bool moves = MemoryOf(value.dtype()) == Memory::kHost;
  abi::TensorArray(context, value.dtype())
      .Write(index, moves ? context.CopyOf(value, Memory::kDevice) : value);
  PassFlowOn(context);
}

void Gather(const Context& context, const NodeDef& node) {
  abi::TensorArray array(context, context.OutputType(0));
  array.RefineElementShape(node.Get("element_shape").Shape());
  std::vector<Tensor> rows;
  for (int64_t index : Integers(context.Input(1), 1, "indices")) rows.push_back(array.Read(index));
  const Dims shape = rows.empty() ? Known(array.element_shape()) : rows[0].shape();
  for (const Tensor& row : rows) {
    Require(row.shape() == shape, "TensorArray has inconsistent shapes: ", shape, " and ",
            row.shape());
  }
  SetJoined(context, rows, ir::JoinDims({{static_cast<int64_t>(rows.size())}, shape}));
}

void Scatter(const Context& context, const NodeDef&) {
  const Tensor value = context.Input(2);
  abi::TensorArray array(context, value.dtype());
  const Dims indices = Integers(context.Input(1), 1, "indices"), shape = value.shape();
  Require(!shape.empty() && shape[0] == static_cast<int64_t>(indices.size()), "a value of shape ",
          shape, " can't be scattered to ", indices.size(), " indices");
  Cutter cutter(context, value);
  for (int64_t index : indices) array.Write(index, cutter.Next(ir::SubDims(shape, 1)));
  PassFlowOn(context);
}

void Concat(const Context& context, const NodeDef& node) {
  abi::TensorArray array(context, context.OutputType(0));
  const int count = array.size_to_concat();
  const Tensor lengths = context.Allocate(ir::DType::kInt64, {count}, Memory::kHost);
  std::vector<Tensor> pieces;
  std::optional<Dims> row = node.Get("element_shape_except0").Shape();
  int64_t total = 0;
  for (int i = 0; i < count; ++i) {
    const Dims shape = pieces.emplace_back(array.Read(i)).shape();
    Require(!shape.empty(), "Concat saw a scalar at index ", i, ", but requires at least vectors");
    const auto fits = [](int64_t wanted, int64_t size) { return wanted == -1 || wanted == size; };
    Require(!row || std::equal(row->begin(), row->end(), shape.begin() + 1, shape.end(), fits),
            "TensorArray has inconsistent shapes: the rows of element ", i, ", of shape ", shape,
            ", are unlike the others");
    row = ir::SubDims(shape, 1);
    total += static_cast<int64_t*>(lengths.data())[i] = shape[0];
  }
  SetJoined(context, pieces, ir::JoinDims({{total}, Known(row)}));
  context.SetOutput(1, lengths);
}

void Split(const Context& context, const NodeDef&) {
  const Tensor value = context.Input(1);
  abi::TensorArray array(context, value.dtype());
  const Dims lengths = Integers(context.Input(2), 1, "lengths"), shape = value.shape();
  const auto fits = [&](int64_t length) { return 0 <= length && length <= shape[0]; };
  Require(!shape.empty() && std::all_of(lengths.begin(), lengths.end(), fits) &&
              std::accumulate(lengths.begin(), lengths.end(), int64_t{0}) == shape[0],
          "a value of shape ", shape, " can't be split into the lengths ", lengths);
  const int count = lengths.size();
  Require(array.size() == count || (array.can_grow() && array.size() < count), "a TensorArray of ",
          array.size(), " elements can't take ", count, " lengths");
  array.MarkSize(count);
  Cutter cutter(context, value);
  for (int i = 0; i < count; ++i) array.Write(i, cutter.Next(ir::WithDim(shape, 0, lengths[i])));
  PassFlowOn(context);
}

}  // namespace

void RegisterTensorArrayKernels() {
  for (ir::DType dtype : AvailableTypes().List()) {
    const auto kernel = [&](const char* attribute, const char* integers) {
      return KernelFor(attribute, dtype, {"value"}, {"handle", integers});
    };
    RegisterFunction<Read>("TensorArrayReadV3", kernel("dtype", "index"));
    RegisterFunction<Write>("TensorArrayWriteV3", kernel("T", "index"));
    RegisterFunction<Gather>("TensorArrayGatherV3", kernel("dtype", "indices"));
    RegisterFunction<Scatter>("TensorArrayScatterV3", kernel("T", "indices"));
    RegisterFunction<Concat>("TensorArrayConcatV3", kernel("dtype", "lengths"));
    RegisterFunction<Split>("TensorArraySplitV3", kernel("T", "lengths"));
  }
}

}  // namespace tf_opencl::plugin
