#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

constexpr int64_t kMiB = 1 << 20;

// Each upload reuses the block that a queued copy has yet to read, and there is more data than
// the stages hold.
void CheckUploads(Device& device) {
  for (const int64_t count : {1, 1000, 200'000, 1'500'000, 4'500'001}) {
    constexpr int kRounds = 5;
    const Allocation block(device.memory(), count * 4), kept(device.memory(), kRounds * count * 4);
    std::vector<int32_t> values(count);
    for (int round = 0; round < kRounds; ++round) {
      std::iota(values.begin(), values.end(), round * count);
      device.queue().Upload(block.buffer(), values.data(), count * 4);
      device.queue().Copy(kept.buffer() + round * count * 4, block.buffer(), count * 4);
    }
    values.resize(kRounds * count);
    std::iota(values.begin(), values.end(), 0);
    REQUIRE(Read(device, kept.buffer(), kRounds * count) == values);
  }
}

TEST_CASE("uploads keep their order") { CheckUploads(*NewDevice()); }
TEST_CASE("uploads to a card keep their order") { CheckUploads(*NewDevice(AsCard)); }

// What the driver has been asked for.
struct Calls {
  std::map<cl_mem, int64_t> pinned;
  int64_t most_pinned = 0;
  int allocations = 0, writes = 0, writes_alongside = 0, waits = 0;
} calls;

// A card with 64 MiB of stages, which never seems to catch up unless it is waited for.
class BusyCard {
 public:
  BusyCard() { calls = {}; }

  void Upload(int64_t bytes) { device_->queue().Upload(block_.buffer(), data_.data(), bytes); }

 private:
  static cl_mem Create(cl_context context, cl_mem_flags flags, size_t bytes, void*,
                       cl_int* status) {
    const cl_mem memory = Driver().CreateBuffer(context, flags, bytes, nullptr, status);
    if (flags & CL_MEM_ALLOC_HOST_PTR) calls.pinned[memory] = bytes;
    int64_t total = 0;
    for (const auto& entry : calls.pinned) total += entry.second;
    calls.most_pinned = std::max(calls.most_pinned, total);
    ++calls.allocations;
    return memory;
  }

  static cl_int Release(cl_mem memory) {
    calls.pinned.erase(memory);
    return Driver().ReleaseMemObject(memory);
  }

  static cl_int Query(cl_event, cl_event_info, size_t, void* state, size_t*) {
    *static_cast<cl_int*>(state) = CL_QUEUED;
    return CL_SUCCESS;
  }

  const OpenCl& driver_ = Driver();
  const std::unique_ptr<Device> device_ = NewDevice([](DeviceInfo& info) {
    AsCard(info);
    info.global_memory = 4096 * kMiB;
  });
  const std::string data_ = std::string(80 * kMiB, 'x');
  const Allocation block_{device_->memory(), 80 * kMiB};
  const Replacement<decltype(OpenCl::CreateBuffer)> create_{&OpenCl::CreateBuffer, Create};
  const Replacement<decltype(OpenCl::ReleaseMemObject)> release_{&OpenCl::ReleaseMemObject,
                                                                 Release};
  const Replacement<decltype(OpenCl::GetEventInfo)> query_{&OpenCl::GetEventInfo, Query};
  const Replacement<decltype(OpenCl::EnqueueWriteBuffer)> write_{
      &OpenCl::EnqueueWriteBuffer, [](auto... arguments) {
        ++calls.writes;
        return Driver().EnqueueWriteBuffer(arguments...);
      }};
  const Replacement<decltype(OpenCl::EnqueueCopyBuffer)> copy_{
      &OpenCl::EnqueueCopyBuffer, [](auto... arguments) {
        ++calls.writes_alongside;
        return Driver().EnqueueCopyBuffer(arguments...);
      }};
  const Replacement<decltype(OpenCl::WaitForEvents)> wait_{
      &OpenCl::WaitForEvents, [](auto... arguments) {
        ++calls.waits;
        return Driver().WaitForEvents(arguments...);
      }};
};

TEST_CASE("an upload is cut only if no stage holds it") {
  BusyCard card;
  for (int i = 0; i < 2; ++i) card.Upload(32 * kMiB);
  for (const auto& [bytes, pieces] :
       {std::pair{32 * kMiB, 1}, {32 * kMiB + 1, 2}, {80 * kMiB, 3}}) {
    calls.writes = calls.writes_alongside = 0;
    card.Upload(bytes);
    REQUIRE((calls.writes == pieces && calls.writes_alongside == pieces));
  }
}

TEST_CASE("batches run ahead of the card and then allocate nothing") {
  BusyCard card;
  const auto step = [&] {
    for (const int64_t bytes : {10 * kMiB, kMiB, int64_t{256}}) card.Upload(bytes);
  };
  for (int i = 0; i < 3; ++i) step();
  REQUIRE((calls.waits == 0 && calls.writes_alongside == 6));
  for (int i = 0; i < 10; ++i) step();
  calls.allocations = 0;
  for (int i = 0; i < 60; ++i) step();
  REQUIRE((calls.waits > 0 && calls.allocations == 0));
}

TEST_CASE("stages stay within their bound") {
  BusyCard card;
  std::mt19937 random(0);
  for (int i = 0; i < 40; ++i) card.Upload(1 + random() % (80 * kMiB >> random() % 8));
  REQUIRE((32 * kMiB < calls.most_pinned && calls.most_pinned <= 64 * kMiB));
}

TEST_CASE("stages that have long been too large are given back") {
  BusyCard card;
  card.Upload(64 * kMiB);
  REQUIRE(calls.pinned.size() == 2);
  for (int i = 0; i < 200; ++i) card.Upload(kMiB);
  REQUIRE(calls.pinned.size() == 16);
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
