// From OpenCL C to kernels, through a bounded cache in memory and another on disk.

#ifndef TF_OPENCL_CC_RUNTIME_PROGRAM_CACHE_H_
#define TF_OPENCL_CC_RUNTIME_PROGRAM_CACHE_H_

#include <memory>
#include <string>
#include <vector>

#include "cc/base/program_source.h"

namespace tf_opencl::runtime {

class Context;

// A built kernel together with its program.
class Kernel;

// Thread-safe.
class ProgramCache {
 public:
  explicit ProgramCache(Context& context);
  ~ProgramCache();

  // Builds each distinct source once, in parallel. A failure throws with the build log.
  std::vector<std::shared_ptr<Kernel>> Build(const std::vector<ProgramSource>& sources);

  // Says that the programs for `work`, which is any description, will soon be asked for. Returns
  // true, and starts the helper processes, unless the disk cache has met that work before and has
  // served every program so far.
  bool ExpectMany(const std::string& work);
  void DismissHelpers();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The largest work-group that the kernel can be launched with, given the registers that it needs.
int MaxWorkGroupSize(const Kernel& kernel);

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_PROGRAM_CACHE_H_
