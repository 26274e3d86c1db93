// Registers kernels for the device: our own, since the C API can't constrain one to float8 or int4,
// and those that are made out of TensorFlow's CPU kernels.

#ifndef TF_OPENCL_CC_PLUGIN_ABI_REGISTRATION_H_
#define TF_OPENCL_CC_PLUGIN_ABI_REGISTRATION_H_

#include <map>
#include <string>
#include <vector>

#include "cc/ir/dtype.h"

struct TF_OpKernelConstruction;
struct TF_OpKernelContext;

namespace tf_opencl::plugin::abi {

// As for TF_NewKernelBuilder.
struct KernelCallbacks {
  void* (*create)(TF_OpKernelConstruction*);
  void (*compute)(void*, TF_OpKernelContext*);
  void (*destroy)(void*);
};

void RegisterCallbacks(const std::string& op, const std::map<std::string, ir::DType>& types,
                       const std::vector<std::string>& host_arguments,
                       const KernelCallbacks& callbacks);

struct Loan {
  std::string op;
  std::vector<std::string> host_arguments;
  // Unless it is empty, this attribute must be one of `types`.
  std::string type_attribute = {};
  std::vector<ir::DType> types = {};
  int priority = 0;
};

// The CPU's kernel runs in the device's context, so it must not touch the elements of any tensor
// but its host arguments.
void RegisterBorrowed(const Loan& loan);
// The CPU's kernel runs on the host, on copies of its variables. All arguments must be host ones.
void RegisterHostFallback(const Loan& loan);

std::vector<std::string> OpsWithCpuKernel();
bool HasDefaultKernelForAnyType(const std::string& op);

}  // namespace tf_opencl::plugin::abi

#endif  // TF_OPENCL_CC_PLUGIN_ABI_REGISTRATION_H_
