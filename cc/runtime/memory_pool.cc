#include "cc/runtime/memory_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "cc/runtime/context.h"
#include "cc/runtime/free_list.h"
#include "cc/runtime/memory_limit.h"
#include "cc/runtime/slab.h"

namespace tf_opencl::runtime {
namespace {

constexpr int64_t kMebibyte = 1 << 20;

int64_t AlignDown(int64_t bytes) { return bytes / MemoryPool::kAlignment * MemoryPool::kAlignment; }
int64_t AlignUp(int64_t bytes) { return AlignDown(bytes + MemoryPool::kAlignment - 1); }

std::string InMebibytes(int64_t bytes) {
  char text[32];
  std::snprintf(text, sizeof(text), "%.1f MiB", static_cast<double>(bytes) / kMebibyte);
  return text;
}

// Addresses that nothing else in the process can have. One more than asked for is reserved, so
// that two ranges never touch and their free blocks never merge.
class AddressRange {
 public:
  explicit AddressRange(int64_t bytes)
      : start_(mmap(nullptr, bytes + 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                    0)),
        bytes_(bytes) {
    if (start_ == MAP_FAILED) Fail(Code::kResourceExhausted, "the host is out of address space");
  }
  AddressRange(const AddressRange&) = delete;
  AddressRange& operator=(const AddressRange&) = delete;
  ~AddressRange() { munmap(start_, bytes_ + 1); }

  uintptr_t start() const { return reinterpret_cast<uintptr_t>(start_); }
  int64_t bytes() const { return bytes_; }

 private:
  void* start_;
  int64_t bytes_;
};

// Small blocks have slabs of their own. They include constants that TensorFlow keeps for ever, one
// of which would stop a large slab from being given back.
constexpr int64_t kSmallBlock = 64 << 10;

// The slabs for one class of blocks.
struct Arena {
  int64_t bytes_reserved = 0;
  FreeList free;
};

struct Block {
  int64_t bytes;
  Arena* arena;
};

// Addresses, with either the slab behind them or the reason why there is none.
struct Region {
  explicit Region(int64_t bytes) : addresses(bytes) {}

  AddressRange addresses;
  std::optional<Slab> slab;
  std::optional<Error> failure;
};

}  // namespace

struct MemoryPool::State {
  explicit State(Context& context) : context(context) {}

  // In a forked child the mutex may be held for ever by a thread that no longer exists.
  std::unique_lock<std::mutex> Lock() {
    return IsForkedChild() ? std::unique_lock<std::mutex>() : std::unique_lock(mutex);
  }

  const Region* Find(const void* address) const {
    const auto at = reinterpret_cast<uintptr_t>(address);
    const auto found = regions.lower_bound(at);
    if (found == regions.end()) return nullptr;
    const Region& region = *found->second;
    return at - found->first <= static_cast<uintptr_t>(region.addresses.bytes()) ? &region
                                                                                 : nullptr;
  }

  uintptr_t Add(std::unique_ptr<Region> region) {
    const uintptr_t start = region->addresses.start();
    regions.emplace(start, std::move(region));
    return start;
  }

  // Adds a slab of at least `needed` bytes, or says what stands in the way. A launch can reach
  // only a few slabs, so each new one doubles its arena if it can.
  std::optional<std::string> Grow(Arena& arena, int64_t needed) {
    const DeviceInfo& info = context.info();
    const int64_t limit = MemoryLimitOf(info).bytes;
    const int64_t room = AlignDown(std::min(limit - stats.bytes_reserved, info.max_allocation));
    if (needed > room) return "the limit is reached";
    const int64_t first_slab =
        std::clamp(limit / 32, 16 * kMebibyte, 1024 * kMebibyte) / (&arena == &small ? 8 : 1);
    // What an integrated GPU holds in reserve, the host lacks.
    const int64_t most_growth = info.is_integrated() ? limit / 8 : limit;
    const int64_t growth = std::min(arena.bytes_reserved, most_growth);
    int64_t bytes = std::min(AlignUp(std::max({needed, first_slab, growth})), room);
    while (true) {
      try {
        auto region = std::make_unique<Region>(bytes);
        region->slab.emplace(context, bytes);
        arena.free.Add(Add(std::move(region)), bytes);
        arena.bytes_reserved += bytes;
        stats.bytes_reserved += bytes;
        return std::nullopt;
      } catch (const Error& error) {
        // Drivers report a lack of memory under several codes.
        if (context.helpers().Dismiss()) continue;
        if (bytes == needed) return error.what();
        bytes = std::max(needed, AlignUp(bytes / 2) - kAlignment);
      }
    }
  }

  void ReleaseEmptySlabs(Arena& arena) {
    for (auto it = regions.begin(); it != regions.end();) {
      const int64_t bytes = it->second->addresses.bytes();
      if (arena.free.TakeExactly(it->first, bytes)) {
        arena.bytes_reserved -= bytes;
        stats.bytes_reserved -= bytes;
        it = regions.erase(it);
      } else {
        ++it;
      }
    }
  }

  [[noreturn]] void FailAllocation(int64_t bytes, const std::string& obstacle) const {
    const MemoryLimit limit = MemoryLimitOf(context.info());
    Fail(Code::kResourceExhausted, "Out of memory on ", context.info().name, ": ", bytes,
         " bytes (", InMebibytes(bytes), ") were asked for, but ", obstacle, ". ",
         InMebibytes(stats.bytes_in_use), " are in use of ", InMebibytes(limit.bytes), limit.source,
         ", and the largest free block has ",
         InMebibytes(std::max(small.free.largest(), large.free.largest())), ".");
  }

  // An arena with a free block of this size.
  Arena& MakeRoom(int64_t bytes) {
    Arena& usual = bytes <= kSmallBlock ? small : large;
    if (usual.free.largest() >= bytes) return usual;
    context.handle();  // A device that can't be opened is not out of memory.
    std::optional<std::string> obstacle = Grow(usual, bytes);
    if (!obstacle) return usual;
    const int64_t reserved = stats.bytes_reserved;
    context.commands().Settle();
    ReleaseEmptySlabs(small);
    ReleaseEmptySlabs(large);
    if (stats.bytes_reserved < reserved) {
      // The driver keeps a released slab until the commands that use it have run.
      context.commands().Finish();
      obstacle = Grow(usual, bytes);
      if (!obstacle) return usual;
    }
    Arena& other = &usual == &small ? large : small;
    if (other.free.largest() < bytes) FailAllocation(bytes, *obstacle);
    return other;
  }

  Context& context;
  std::mutex mutex;
  std::map<uintptr_t, std::unique_ptr<Region>, std::greater<>> regions;  // By their start.
  Arena small, large;
  std::unordered_map<uintptr_t, Block> blocks;  // Those in use.
  MemoryStats stats;
};

MemoryPool::MemoryPool(Context& context) : state_(std::make_unique<State>(context)) {}
MemoryPool::~MemoryPool() = default;

void* MemoryPool::Allocate(int64_t bytes) {
  if (bytes == 0) return nullptr;
  State& pool = *state_;
  pool.context.CheckUsable();
  const auto lock = pool.Lock();
  const int64_t largest = pool.context.info().max_allocation;
  if (bytes < 0 || bytes > largest) {
    pool.FailAllocation(bytes, "the driver allows only " + InMebibytes(largest) + " in one piece");
  }
  bytes = AlignUp(bytes);
  Arena& arena = pool.MakeRoom(bytes);
  const uintptr_t start = *arena.free.Take(bytes);
  pool.blocks.emplace(start, Block{bytes, &arena});
  MemoryStats& stats = pool.stats;
  ++stats.allocations;
  stats.bytes_in_use += bytes;
  stats.peak_bytes_in_use = std::max(stats.peak_bytes_in_use, stats.bytes_in_use);
  stats.largest_allocation = std::max(stats.largest_allocation, bytes);
  return reinterpret_cast<void*>(start);
}

void* MemoryPool::Placeholder(int64_t bytes, const Error& failure) {
  try {
    auto region = std::make_unique<Region>(bytes);
    region->failure = failure;
    const auto lock = state_->Lock();
    return reinterpret_cast<void*>(state_->Add(std::move(region)));
  } catch (const Error&) {
    return nullptr;
  }
}

void MemoryPool::Free(void* address) {
  if (!address) return;
  State& pool = *state_;
  const auto lock = pool.Lock();
  const auto start = reinterpret_cast<uintptr_t>(address);
  if (const auto block = pool.blocks.extract(start)) {
    const auto [bytes, arena] = block.mapped();
    pool.stats.bytes_in_use -= bytes;
    arena->free.Add(start, bytes);
  } else if (const Region* region = pool.Find(address); region && region->failure) {
    pool.regions.erase(start);
  }
}

Buffer MemoryPool::Resolve(const void* address) const {
  if (!address) return {};
  const auto lock = state_->Lock();
  const Region* region = state_->Find(address);
  Ensure(region != nullptr, "a tensor is not in the memory of the device that was to use it");
  if (region->failure) throw *region->failure;
  return {&*region->slab,
          static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) - region->addresses.start())};
}

bool MemoryPool::Owns(const void* address) const {
  const auto lock = state_->Lock();
  return state_->Find(address) != nullptr;
}

MemoryStats MemoryPool::stats() const {
  const auto lock = state_->Lock();
  MemoryStats stats = state_->stats;
  stats.bytes_limit = MemoryLimitOf(state_->context.info()).bytes;
  return stats;
}

void MemoryPool::ResetPeak() {
  const auto lock = state_->Lock();
  state_->stats.peak_bytes_in_use = state_->stats.bytes_in_use;
  state_->stats.largest_allocation = 0;
}

}  // namespace tf_opencl::runtime
