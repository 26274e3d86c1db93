// A bounded folder of values by key, which processes of one user share.

#ifndef TF_OPENCL_CC_RUNTIME_DISK_CACHE_H_
#define TF_OPENCL_CC_RUNTIME_DISK_CACHE_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace tf_opencl::runtime {

// Thread-safe. Nothing here throws for the state of the disk: a value that is damaged, or can't be
// written, is simply missing. The values are code, so a folder that others can write is not used.
class DiskCache {
 public:
  DiskCache(std::string folder, int64_t max_bytes);

  std::optional<std::string> Load(const std::string& key) const;
  void Store(const std::string& key, const std::string& value);

 private:
  bool IsPrivate() const;
  std::string PathFor(const std::string& key) const;
  void Prune() const;

  const std::string folder_;
  const int64_t max_bytes_;
  std::atomic<int64_t> bytes_until_pruning_{0};
};

}  // namespace tf_opencl::runtime

#endif  // TF_OPENCL_CC_RUNTIME_DISK_CACHE_H_
