#include <deque>
#include <map>
#include <random>
#include <set>

#include "cc/runtime/fixtures.h"
#include "cc/runtime/memory_limit.h"

namespace tf_opencl::runtime::testing {
namespace {

constexpr int64_t kMiB = 1 << 20;

std::unique_ptr<Device> DeviceWith(int64_t memory) {
  return NewDevice([=](DeviceInfo& info) { info.global_memory = info.max_allocation = memory; });
}

TEST_CASE("an integrated GPU leaves the host some memory") {
  const auto integrated = [](int64_t memory) {
    return NewDevice([=](DeviceInfo& info) {
      info.is_gpu = info.shares_host_memory = true;
      info.global_memory = memory;
    });
  };
  CHECK(integrated(HostMemory())->memory().stats().bytes_limit == HostMemory() / 4 * 3);
  const auto device = integrated(256 * kMiB);
  std::deque<Allocation> blocks;
  for (int i = 0; i < 130; ++i) blocks.emplace_back(device->memory(), kMiB);
  CHECK(device->memory().stats().bytes_reserved == 160 * kMiB);
}

TEST_CASE("blocks never overlap and merge again") {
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
    REQUIRE((is_new && pool.Resolve(block->first).offset % MemoryPool::kAlignment == 0));
    REQUIRE((std::next(block) == blocks.end() || block->first + bytes <= std::next(block)->first));
    REQUIRE((block == blocks.begin() ||
             std::prev(block)->first + std::prev(block)->second <= block->first));
  }
  for (const auto& [address, bytes] : blocks) pool.Free(address);
  REQUIRE((pool.stats().bytes_in_use == 0 && pool.stats().bytes_reserved == 18 * kMiB));
  const Allocation whole(pool, 16 * kMiB);
  REQUIRE(pool.stats().bytes_reserved == 18 * kMiB);
}

TEST_CASE("slabs are few") {
  const auto device = DeviceWith(256 * kMiB);
  REQUIRE(device->memory().stats().bytes_reserved == 0);
  std::set<const Slab*> slabs;
  for (int i = 0; i < 256; ++i) {
    slabs.insert(device->memory().Resolve(device->memory().Allocate(kMiB)).slab);
  }
  REQUIRE(slabs.size() == 5);
}

TEST_CASE("empty slabs go back before it fails") {
  const auto device = DeviceWith(64 * kMiB);
  MemoryPool& pool = device->memory();
  pool.Free(pool.Allocate(10 * kMiB));
  const Allocation constant(pool, 4);
  const Allocation large(pool, 60 * kMiB);
  REQUIRE(Throws(Code::kResourceExhausted, "60.0 MiB are in use of 64.0 MiB",
                 [&] { pool.Allocate(5 * kMiB); }));
  REQUIRE(Throws(Code::kResourceExhausted, "in one piece", [&] { pool.Allocate(INT64_MAX); }));
  // The second lies among the small blocks.
  const Allocation rest(pool, 2 * kMiB), last(pool, kMiB);
  REQUIRE(last.buffer().slab == constant.buffer().slab);
}

TEST_CASE("settles for what the driver has") {
  const auto device = DeviceWith(64 * kMiB);
  Driver();
  const Replacement stingy(&OpenCl::CreateBuffer, [](cl_context context, cl_mem_flags flags,
                                                     size_t bytes, void* host, cl_int* status) {
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return bytes > 3 * kMiB ? nullptr : Driver().CreateBuffer(context, flags, bytes, host, status);
  });
  REQUIRE(Allocation(device->memory(), 3 * kMiB).address() != nullptr);
  REQUIRE(Throws(Code::kResourceExhausted, "CL_MEM_OBJECT_ALLOCATION_FAILURE",
                 [&] { device->memory().Allocate(4 * kMiB); }));
}

TEST_CASE("statistics are true") {
  const auto device = DeviceWith(64 * kMiB);
  MemoryPool& pool = device->memory();
  const Allocation kept(pool, 1000);
  pool.Free(pool.Allocate(4096));
  REQUIRE((pool.stats().allocations == 2 && pool.stats().largest_allocation == 4096));
  REQUIRE((pool.stats().bytes_in_use == 1024 && pool.stats().peak_bytes_in_use == 5120));
  pool.ResetPeak();
  REQUIRE(pool.stats().peak_bytes_in_use == 1024);
}

TEST_CASE("addresses resolve") {
  const auto device = DeviceWith(64 * kMiB);
  MemoryPool& pool = device->memory();
  const Allocation block(pool, 100);
  REQUIRE(pool.Resolve(static_cast<char*>(block.address()) + 7).offset ==
          block.buffer().offset + 7);
  REQUIRE((pool.Allocate(0) == nullptr && pool.Resolve(nullptr).slab == nullptr));
  REQUIRE((pool.Owns(block.address()) && !pool.Owns(&pool)));
  REQUIRE(Throws(Code::kInternal, "not in the memory", [&] { pool.Resolve(&pool); }));
  void* placeholder = pool.Placeholder(100, Error(Code::kResourceExhausted, "the cause"));
  REQUIRE(Throws(Code::kResourceExhausted, "the cause", [&] { pool.Resolve(placeholder); }));
  pool.Free(placeholder);
  REQUIRE(!pool.Owns(placeholder));
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
