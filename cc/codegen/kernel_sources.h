// The files of kernels/, embedded at build time by scripts/embed_kernels.py.

#ifndef TF_OPENCL_CC_CODEGEN_KERNEL_SOURCES_H_
#define TF_OPENCL_CC_CODEGEN_KERNEL_SOURCES_H_

#include <string_view>

namespace tf_opencl::compiler {

// `path` is relative to kernels/, such as "sort.cl". Throws if there is no such file.
std::string_view KernelSource(std::string_view path);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_CODEGEN_KERNEL_SOURCES_H_
