// Device memory, carved out of a few large slabs.

#ifndef TF_OPENCL_CC_RUNTIME_MEMORY_POOL_H_
#define TF_OPENCL_CC_RUNTIME_MEMORY_POOL_H_

#include <cstdint>
#include <memory>

#include "cc/base/error.h"
#include "cc/runtime/buffer.h"

namespace tf_opencl::runtime {

class Context;

struct MemoryStats {
  int64_t allocations = 0;
  int64_t bytes_in_use = 0;
  int64_t peak_bytes_in_use = 0;
  int64_t largest_allocation = 0;
  int64_t bytes_reserved = 0;
  int64_t bytes_limit = 0;
};

// TensorFlow does pointer arithmetic on device memory, so an allocation is known by an address
// in a reserved, inaccessible range of the host's address space. Thread-safe.
class MemoryPool {
 public:
  static constexpr int64_t kAlignment = 256;

  explicit MemoryPool(Context& context);
  ~MemoryPool();

  // Throws kResourceExhausted. Zero bytes give nullptr.
  void* Allocate(int64_t bytes);
  // For a caller that can't report Allocate's failure: an address with no memory behind it, for
  // which Resolve throws `failure`. Free it like any other. Null if there is no such address.
  void* Placeholder(int64_t bytes, const Error& failure);
  // The device has one in-order queue, so a block may be freed as soon as the last command that
  // uses it has been enqueued.
  void Free(void* address);
  // Takes any address inside an allocation, or nullptr.
  Buffer Resolve(const void* address) const;
  bool Owns(const void* address) const;

  MemoryStats stats() const;
  void ResetPeak();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Owns a block of the pool.
class Allocation {
 public:
  Allocation(MemoryPool& pool, int64_t bytes) : address_(pool.Allocate(bytes), Release{&pool}) {}

  void* address() const { return address_.get(); }
  Buffer buffer() const { return address_.get_deleter().pool->Resolve(address()); }

 private:
  struct Release {
    MemoryPool* pool;
    void operator()(void* address) const { pool->Free(address); }
  };
  std::unique_ptr<void, Release> address_;
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_MEMORY_POOL_H_
