// Runs of launches on a card, which pass through another thread.

#include <thread>

#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

// No two launches of it commute.
const ProgramSource kMixProgram = {
    "kernel void mix_in(global uint* slab, long offset, int amount) {\n"
    "  slab[offset / 4] = slab[offset / 4] * 31 + amount;\n"
    "}\n",
    "mix_in"};

struct Mixer {
  explicit Mixer(Device& device)
      : device(device),
        kernel(device.programs().Build({kMixProgram})[0]),
        block(device.memory(), 4) {
    Set(0);
  }

  void Set(uint32_t value) { device.queue().Upload(block.buffer(), &(expected = value), 4); }

  void Mix(int count) {
    for (int i = 0; i < count; ++i) {
      Add(device, *kernel, block.buffer(), 1, i);
      expected = expected * 31 + i;
    }
  }

  bool IsRight() { return static_cast<uint32_t>(Read(device, block.buffer(), 1)[0]) == expected; }

  Device& device;
  std::shared_ptr<Kernel> kernel;
  Allocation block;
  uint32_t expected;
};

const std::thread::id main_thread = std::this_thread::get_id();
std::atomic<int> launches_elsewhere{0};
std::atomic<bool> refuses_elsewhere{false}, refuses_all{false};

auto WatchLaunches() {
  Driver();
  return Replacement(&OpenCl::EnqueueNDRangeKernel, [](auto... arguments) {
    const bool elsewhere = std::this_thread::get_id() != main_thread;
    if (elsewhere && refuses_elsewhere) refuses_all = true;
    launches_elsewhere += elsewhere;
    return refuses_all ? CL_OUT_OF_RESOURCES : Driver().EnqueueNDRangeKernel(arguments...);
  });
}

bool AnotherThreadLaunches() {
  for (int i = 0; i < 6000 && launches_elsewhere == 0; ++i) usleep(10'000);
  return launches_elsewhere.exchange(0) > 0;
}

TEST_CASE("commands keep their order") {
  const auto device = NewDevice(AsCard);
  std::atomic<int> wrong{0};
  std::vector<std::thread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      Mixer mixer(*device);
      for (int count : {1, 9, 40, 1200, 3, 100}) {
        mixer.Mix(count);
        mixer.Set(count);
        mixer.Mix(count);
        wrong += !mixer.IsRight();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  REQUIRE(wrong == 0);
}

TEST_CASE("copies, fills and small uploads take their turn on the other thread") {
  const auto watch = WatchLaunches();
  const auto device = NewDevice(AsCard);
  Queue& queue = device->queue();
  Mixer mixer(*device);
  constexpr int kRounds = 300;
  const Allocation log(device->memory(), 4 * kRounds);
  std::vector<int32_t> expected;
  for (int32_t round = 0; round < kRounds; ++round) {
    if (round % 3 == 1) mixer.Set(round);
    if (round % 3 == 2) queue.Fill(mixer.block.buffer(), &(mixer.expected = round), 4, 4);
    mixer.Mix(1);
    queue.Copy(log.buffer() + 4 * round, mixer.block.buffer(), 4);
    expected.push_back(mixer.expected);
  }
  REQUIRE(AnotherThreadLaunches());
  REQUIRE(Read(*device, log.buffer(), kRounds) == expected);
  launches_elsewhere = 0;
}

TEST_CASE("a refused launch is reported and not lost") {
  const auto watch = WatchLaunches();
  const auto device = NewDevice(AsCard);
  Mixer mixer(*device);
  mixer.Mix(3);
  REQUIRE((mixer.IsRight() && launches_elsewhere == 0));
  refuses_elsewhere = true;
  mixer.Mix(8);
  REQUIRE(AnotherThreadLaunches());
  REQUIRE(Throws(Code::kInternal, "clEnqueueNDRangeKernel", [&] { mixer.IsRight(); }));
  REQUIRE(Throws(Code::kInternal, "clEnqueueNDRangeKernel", [&] { mixer.Mix(1); }));
  refuses_elsewhere = refuses_all = false;
  mixer.Mix(20);
  REQUIRE(mixer.IsRight());
}

// It would otherwise block the queue for good.
TEST_CASE("a launch that can never work fails at once") {
  const auto device = NewDevice(AsCard);
  Mixer mixer(*device);
  mixer.Mix(50);
  const int64_t offset = mixer.block.buffer().offset;
  REQUIRE(Throws(Code::kInternal, "clEnqueueNDRangeKernel", [&] {
    device->queue().parallel_for(*mixer.kernel, {1, 1 << 20},
                                 {mixer.block.buffer().slab, {&offset, 8}, {&offset, 4}}, "");
  }));
  REQUIRE(mixer.IsRight());
}

TEST_CASE("a trace sees every launch") {
  const auto device = NewDevice(AsCard);
  Mixer mixer(*device);
  mixer.Mix(50);
  const size_t mark = device->queue().BeginTrace();
  mixer.Mix(30);
  const std::vector<TraceEvent> events = device->queue().EndTrace(mark);
  REQUIRE((events.size() == 30 && events.back().label == "the label" && mixer.IsRight()));
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
