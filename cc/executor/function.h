// A subgraph with its cache of plans.

#ifndef TF_OPENCL_CC_EXECUTOR_FUNCTION_H_
#define TF_OPENCL_CC_EXECUTOR_FUNCTION_H_

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "cc/base/lru_cache.h"
#include "cc/executor/executable.h"

namespace tf_opencl::executor {

// The key of a run starts as its types and shapes. Where recording read a tensor's elements, the
// cache holds that question instead of a plan, and the answer is appended to the key.
class Function {
 public:
  explicit Function(graph::Subgraph subgraph);
  ~Function();

  const graph::Subgraph& subgraph() const { return subgraph_; }
  // Thread-safe.
  void Run(Invocation& invocation);

 private:
  struct Entry;
  class Request;

  const graph::Subgraph subgraph_;
  const bool is_stateful_;
  std::array<uint64_t, 2> nonce_ = {};
  // Held throughout a run that is stateful.
  std::mutex counter_mutex_;
  uint64_t counter_ = 0;
  std::mutex cache_mutex_;
  LruCache<std::shared_ptr<const Entry>> cache_;
};

}  // namespace tf_opencl::executor

#endif  // TF_OPENCL_CC_EXECUTOR_FUNCTION_H_
