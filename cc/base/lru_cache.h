// A map from strings that forgets the entry used least recently. Not thread-safe.

#ifndef TF_OPENCL_CC_BASE_LRU_CACHE_H_
#define TF_OPENCL_CC_BASE_LRU_CACHE_H_

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace tf_opencl {

template <typename T>
class LruCache {
 public:
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  // Null if absent. The pointer holds until the next Insert.
  const T* Find(std::string_view key) {
    const auto place = places_.find(key);
    if (place == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, place->second);
    return &place->second->second;
  }

  // An entry that is there already stays.
  void Insert(std::string key, T value) {
    if (Find(key)) return;
    entries_.emplace_front(std::move(key), std::move(value));
    places_[entries_.front().first] = entries_.begin();
    if (entries_.size() <= capacity_) return;
    places_.erase(entries_.back().first);
    entries_.pop_back();
  }

 private:
  using Entries = std::list<std::pair<std::string, T>>;

  size_t capacity_;
  Entries entries_;  // The latest first.
  std::unordered_map<std::string_view, typename Entries::iterator> places_;
};

}  // namespace tf_opencl

#endif  // TF_OPENCL_CC_BASE_LRU_CACHE_H_
