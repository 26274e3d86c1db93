#include "cc/plugin/tensor_arithmetic.h"

#include "cc/plugin/catalog.h"
#include "cc/plugin/device_memory.h"
#include "cc/plugin/tensor_invocation.h"

namespace tf_opencl::plugin {

abi::Tensor AddTensors(const abi::Context& context, const abi::Tensor& a, const abi::Tensor& b) {
  Require(a.dtype() == b.dtype() && a.shape() == b.shape(), "can't add elements of ", a.dtype(),
          a.shape(), " and ", b.dtype(), b.shape());
  Require((AvailableTypes() - ir::DType::kBool).Contains(a.dtype()), "can't add elements of type ",
          a.dtype(), " on this device");
  return Invoke(context, SharedFunction("AddV2", "T", a.dtype()), {a, b})[0];
}

abi::Tensor ZerosLikeTensor(const abi::Context& context, const abi::Tensor& x) {
  const abi::Tensor zeros = context.Allocate(x.dtype(), x.shape(), abi::Memory::kDevice);
  ClearBytes(zeros.data(), zeros.bytes());
  return zeros;
}

}  // namespace tf_opencl::plugin
