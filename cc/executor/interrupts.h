// Lets Ctrl-C end a long loop. Python itself sees a signal only once the op has returned.

#ifndef TF_OPENCL_CC_EXECUTOR_INTERRUPTS_H_
#define TF_OPENCL_CC_EXECUTOR_INTERRUPTS_H_

#include <chrono>
#include <optional>

namespace tf_opencl::executor {

// Notes each SIGINT before the present handler gets it. A handler that the program sets later takes
// the place of both, and its loops then always run to their end.
void NoteInterrupts();

// One for each run of a loop.
class InterruptWatch {
 public:
  InterruptWatch();
  // Throws kCancelled if the loop has gone on for a second since an interrupt. A shorter one ends
  // by itself, and so leaves no step of training half done.
  void Check();

 private:
  const int before_;
  std::optional<std::chrono::steady_clock::time_point> noticed_;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_INTERRUPTS_H_
