// A line on the terminal for work that turns out to take long. Logs get nothing.

#ifndef TF_OPENCL_CC_RUNTIME_PROGRESS_H_
#define TF_OPENCL_CC_RUNTIME_PROGRESS_H_

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <mutex>

namespace tf_opencl::runtime {

// Thread-safe. The line is wiped at the end.
class Progress {
 public:
  Progress(const char* activity, size_t total, std::FILE* stream = stderr,
           std::chrono::milliseconds patience = std::chrono::seconds(2));
  ~Progress();

  void Advance();

 private:
  const char* const activity_;
  const size_t total_;
  std::FILE* const stream_;
  const std::chrono::steady_clock::time_point first_showing_;
  std::mutex mutex_;
  size_t done_ = 0;
  bool shown_ = false;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_PROGRESS_H_
