// From OpenCL C to kernels, through a bounded cache in memory and another on disk.

#ifndef TF_OPENCL_CC_RUNTIME_PROGRAM_CACHE_H_
#define TF_OPENCL_CC_RUNTIME_PROGRAM_CACHE_H_

#include <memory>
#include <string>
#include <vector>

namespace tf_opencl::runtime {

class Context;

// A built kernel together with its program.
class Kernel;

struct ProgramSource {
  std::string text;
  std::string entry;  // The name of its one __kernel function.
};

// Thread-safe.
class ProgramCache {
 public:
  explicit ProgramCache(Context& context);
  ~ProgramCache();

  // Builds each distinct source once, in parallel. A failure throws with the build log.
  std::vector<std::shared_ptr<Kernel>> Build(const std::vector<ProgramSource>& sources);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The largest work-group that the kernel can be launched with, given the registers that it needs.
int MaxWorkGroupSize(const Kernel& kernel);

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_PROGRAM_CACHE_H_
