// Work that the host's cores share.

#ifndef TF_OPENCL_CC_RUNTIME_THREADS_H_
#define TF_OPENCL_CC_RUNTIME_THREADS_H_

#include <cstddef>
#include <cstdint>
#include <functional>

namespace tf_opencl::runtime {

// Those that the calling thread may run on.
int AllowedCores();

// Calls `work`, which must not throw, on up to `count` threads, this one among them.
void RunOnThreads(size_t count, const std::function<void()>& work);

// One core can take longer to copy a batch of images than a GPU takes to train on it.
void CopyOnThreads(char* destination, const char* source, int64_t bytes);

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_THREADS_H_
