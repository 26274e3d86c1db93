#include <map>
#include <random>
#include <set>

#include "cc/runtime/testing.h"

namespace tf_opencl::runtime::testing {
namespace {

constexpr int64_t kMiB = 1 << 20;

std::unique_ptr<Device> DeviceWith(int64_t memory) {
  return NewDevice([=](DeviceInfo& info) { info.global_memory = info.max_allocation = memory; });
}

void BlocksNeverOverlapAndMergeAgain() {
  const auto device = DeviceWith(64 * kMiB);
  MemoryPool& pool = device->memory();
  std::mt19937 random(1);
  std::map<char*, int64_t> blocks;
  for (int step = 0; step < 20000; ++step) {
    if (blocks.size() > random() % 200) {
      const auto victim = std::next(blocks.begin(), random() % blocks.size());
      pool.Free(victim->first);
      blocks.erase(victim);
      continue;
    }
    const int64_t bytes = 1 + random() % (1 << random() % 18);
    const auto [block, is_new] = blocks.emplace(static_cast<char*>(pool.Allocate(bytes)), bytes);
    EXPECT(is_new && pool.Resolve(block->first).offset % MemoryPool::kAlignment == 0);
    EXPECT(std::next(block) == blocks.end() || block->first + bytes <= std::next(block)->first);
    EXPECT(block == blocks.begin() ||
           std::prev(block)->first + std::prev(block)->second <= block->first);
  }
  for (const auto& [address, bytes] : blocks) pool.Free(address);
  EXPECT(pool.stats().bytes_in_use == 0 && pool.stats().bytes_reserved == 18 * kMiB);
  const Allocation whole(pool, 16 * kMiB);
  EXPECT(pool.stats().bytes_reserved == 18 * kMiB);
}

void SlabsAreFew() {
  const auto device = DeviceWith(256 * kMiB);
  EXPECT(device->memory().stats().bytes_reserved == 0);
  std::set<const Slab*> slabs;
  for (int i = 0; i < 256; ++i) {
    slabs.insert(device->memory().Resolve(device->memory().Allocate(kMiB)).slab);
  }
  EXPECT(slabs.size() == 5);
}

void EmptySlabsGoBackBeforeItFails() {
  const auto device = DeviceWith(64 * kMiB);
  MemoryPool& pool = device->memory();
  pool.Free(pool.Allocate(10 * kMiB));
  const Allocation constant(pool, 4);
  const Allocation large(pool, 60 * kMiB);
  EXPECT(Throws(Code::kResourceExhausted, "60.0 MiB are in use of 64.0 MiB",
                [&] { pool.Allocate(5 * kMiB); }));
  EXPECT(Throws(Code::kResourceExhausted, "in one piece", [&] { pool.Allocate(INT64_MAX); }));
  // The second lies among the small blocks.
  const Allocation rest(pool, 2 * kMiB), last(pool, kMiB);
  EXPECT(last.buffer().slab == constant.buffer().slab);
}

void SettlesForWhatTheDriverHas() {
  const auto device = DeviceWith(64 * kMiB);
  Driver();
  const Replacement stingy(&OpenCl::CreateBuffer, [](cl_context context, cl_mem_flags flags,
                                                     size_t bytes, void* host, cl_int* status) {
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return bytes > 3 * kMiB ? nullptr : Driver().CreateBuffer(context, flags, bytes, host, status);
  });
  EXPECT(Allocation(device->memory(), 3 * kMiB).address() != nullptr);
  EXPECT(Throws(Code::kResourceExhausted, "CL_MEM_OBJECT_ALLOCATION_FAILURE",
                [&] { device->memory().Allocate(4 * kMiB); }));
}

void StatisticsAreTrue() {
  const auto device = DeviceWith(64 * kMiB);
  MemoryPool& pool = device->memory();
  const Allocation kept(pool, 1000);
  pool.Free(pool.Allocate(4096));
  EXPECT(pool.stats().allocations == 2 && pool.stats().largest_allocation == 4096);
  EXPECT(pool.stats().bytes_in_use == 1024 && pool.stats().peak_bytes_in_use == 5120);
  pool.ResetPeak();
  EXPECT(pool.stats().peak_bytes_in_use == 1024);
}

void AddressesResolve() {
  const auto device = DeviceWith(64 * kMiB);
  MemoryPool& pool = device->memory();
  const Allocation block(pool, 100);
  EXPECT(pool.Resolve(static_cast<char*>(block.address()) + 7).offset == block.buffer().offset + 7);
  EXPECT(pool.Allocate(0) == nullptr && pool.Resolve(nullptr).slab == nullptr);
  EXPECT(pool.Owns(block.address()) && !pool.Owns(&pool));
  EXPECT(Throws(Code::kInternal, "not in the memory", [&] { pool.Resolve(&pool); }));
  void* placeholder = pool.Placeholder(100, Error(Code::kResourceExhausted, "the cause"));
  EXPECT(Throws(Code::kResourceExhausted, "the cause", [&] { pool.Resolve(placeholder); }));
  pool.Free(placeholder);
  EXPECT(!pool.Owns(placeholder));
}

}  // namespace
}  // namespace tf_opencl::runtime::testing

int main() {
  using namespace tf_opencl::runtime::testing;
  return RunTests({TEST(BlocksNeverOverlapAndMergeAgain), TEST(SlabsAreFew),
                   TEST(EmptySlabsGoBackBeforeItFails), TEST(SettlesForWhatTheDriverHas),
                   TEST(StatisticsAreTrue), TEST(AddressesResolve)});
}
