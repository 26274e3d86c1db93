// The network that a CudnnRNN op describes, and where its weights lie in the one vector `params`.

#ifndef TF_OPENCL_CC_OPS_RECURRENT_CUDNN_LAYOUT_H_
#define TF_OPENCL_CC_OPS_RECURRENT_CUDNN_LAYOUT_H_

#include <vector>

#include "cc/ops/op_call.h"

namespace tf_opencl::ops::cudnn {

// An LSTM's gates are i, f, c, o, and a GRU's r, z, h.
enum class Cell { kRelu, kTanh, kLstm, kGru };

// Of one layer in one direction. Each has the gates one after another along its first axis.
struct Weights {
  Value input;       // [gates * units, inputs]
  Value state;       // [gates * units, width]
  Value projection;  // [width, units], or [0, units] without a projection.
  Value input_bias;
  Value state_bias;
};

// `params` holds the matrices of each layer and direction, and after them all the biases.
struct Network {
  Network(const OpCall& call, int64_t layers, int64_t units, int64_t inputs);

  int64_t NumParams() const;
  // By layer, and within it by direction.
  std::vector<Weights> Split(const Value& params) const;
  static Value Join(const std::vector<Weights>& all);

  Cell cell;
  int64_t gates, directions, layers, units, inputs;
  bool is_projected;
  int64_t width;  // Of the state h, which is also a direction's output.
};

int64_t NumDirections(const OpCall& call);

}  // namespace tf_opencl::ops::cudnn

#endif  // TF_OPENCL_CC_OPS_RECURRENT_CUDNN_LAYOUT_H_
