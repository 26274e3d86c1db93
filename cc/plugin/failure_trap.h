// TensorFlow can't be told why an allocation failed, and ignores the status of some copies. While
// one of our kernels runs, such failures are kept here so that the kernel can report them.

#ifndef TF_OPENCL_CC_PLUGIN_FAILURE_TRAP_H_
#define TF_OPENCL_CC_PLUGIN_FAILURE_TRAP_H_

#include <optional>

#include "cc/base/error.h"

namespace tf_opencl::plugin {

class FailureTrap {
 public:
  // Runs `body`. The first failure reported on this thread meanwhile is thrown afterwards, in the
  // place of any that `body` throws.
  template <typename F>
  static void Around(F&& body) {
    FailureTrap trap;
    try {
      body();
    } catch (const Error&) {
      if (!trap.failure_) throw;
    }
    if (trap.failure_) throw *trap.failure_;
  }

  // False if no kernel of ours is running on this thread.
  static bool Report(const Error& failure) {
    if (innermost_ && !innermost_->failure_) innermost_->failure_ = failure;
    return innermost_ != nullptr;
  }

 private:
  FailureTrap() : outer_(innermost_) { innermost_ = this; }
  ~FailureTrap() { innermost_ = outer_; }

  static inline thread_local FailureTrap* innermost_ = nullptr;
  FailureTrap* const outer_;
  std::optional<Error> failure_;
};

}  // namespace tf_opencl::plugin

#endif  // TF_OPENCL_CC_PLUGIN_FAILURE_TRAP_H_
