#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

using Ints = std::vector<int32_t>;

TEST_CASE("fills at any offset") {
  const auto device = NewDevice();
  const Allocation block(device->memory(), 64);
  for (const std::string pattern : {"a", "ab", "abcd", "abcdefgh"}) {
    for (const int offset : {0, 1, 2, 4, 16}) {
      std::string expected(64, '.'), actual(64, '?');
      device->queue().Upload(block.buffer(), expected.data(), 64);
      device->queue().Fill(block.buffer() + offset, pattern.data(), pattern.size(), 32);
      for (int i = 0; i < 32; ++i) expected[offset + i] = pattern[i % pattern.size()];
      device->queue().Download(actual.data(), block.buffer(), 64);
      REQUIRE(actual == expected);
    }
  }
  REQUIRE(Throws(Code::kInternal, "leave device memory",
                 [&] { device->queue().Fill(block.buffer(), "a", 1, int64_t{1} << 50); }));
}

struct Counting {
  Counting() { device->queue().Fill(block.buffer(), "", 1, 256); }

  std::unique_ptr<Device> device = NewDevice();
  std::shared_ptr<Kernel> kernel = device->programs().Build({kAddProgram})[0];
  Allocation block{device->memory(), 256};
};

TEST_CASE("only changed arguments are set") {
  static int calls = 0;
  const Counting c;
  Driver();
  const Replacement counted(&OpenCl::SetKernelArg, [](auto... arguments) {
    ++calls;
    return Driver().SetKernelArg(arguments...);
  });
  for (const int amount : {1, 1, 5}) Add(*c.device, *c.kernel, c.block.buffer(), 2, amount);
  REQUIRE((calls == 4 && Read(*c.device, c.block.buffer(), 3) == (Ints{7, 7, 0})));
}

TEST_CASE("threads share a kernel") {
  const Counting c;
  std::vector<std::thread> threads;
  std::atomic<int> right{0};
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      const Buffer mine = c.block.buffer() + 4 * i;
      for (int step = 0; step < 300; ++step) Add(*c.device, *c.kernel, mine, 1, i);
      right += Read(*c.device, mine, 1)[0] == 300 * i;
    });
  }
  for (std::thread& thread : threads) thread.join();
  REQUIRE(right == 4);
}

TEST_CASE("the host waits only when far ahead") {
  static int waits = 0;
  const Counting c;
  Driver();
  const Replacement counted(&OpenCl::WaitForEvents, [](auto... arguments) {
    ++waits;
    return Driver().WaitForEvents(arguments...);
  });
  for (int i = 0; i < 4000; ++i) {
    Add(*c.device, *c.kernel, c.block.buffer(), 1, 1);
    REQUIRE((i > 200 || waits == 0));
  }
  REQUIRE(waits > 0);
  c.device->queue().Wait();
}

TEST_CASE("a download lets others enqueue") {
  const Counting c;
  static const Counting* const shared = &c;
  Driver();
  const Replacement busy(&OpenCl::WaitForEvents, [](auto... arguments) {
    std::thread([] { Add(*shared->device, *shared->kernel, shared->block.buffer(), 1, 1); }).join();
    return Driver().WaitForEvents(arguments...);
  });
  REQUIRE(Read(*c.device, c.block.buffer(), 1)[0] == 0);
  REQUIRE(Read(*c.device, c.block.buffer(), 1)[0] == 1);
  c.device->queue().Wait();
}

TEST_CASE("a wait reports a failure that clFinish hides") {
  const Counting c;
  Add(*c.device, *c.kernel, c.block.buffer(), 1, 1);
  const Replacement failed(&OpenCl::GetEventInfo,
                           [](cl_event, cl_event_info, size_t, void* out, size_t*) -> cl_int {
                             *static_cast<cl_int*>(out) = CL_OUT_OF_RESOURCES;
                             return CL_SUCCESS;
                           });
  CHECK(Throws(Code::kInternal, "was lost", [&] { c.device->queue().Wait(); }));
}

// As in Mesa 22, where clFinish waits only for what it has flushed itself.
TEST_CASE("nothing is left running after a flush and a wait") {
  static bool has_new_command;
  static int idle_finishes;
  const Counting c;
  Driver();
  const Replacement mark(&OpenCl::EnqueueMarkerWithWaitList, [](auto... arguments) {
    has_new_command = true;
    return Driver().EnqueueMarkerWithWaitList(arguments...);
  });
  const Replacement finish(&OpenCl::Finish, [](cl_command_queue queue) {
    idle_finishes += !std::exchange(has_new_command, false);
    return Driver().Finish(queue);
  });
  Queue& queue = c.device->queue();
  const size_t trace = queue.BeginTrace();
  Add(*c.device, *c.kernel, c.block.buffer(), 1, 1);
  queue.Flush();
  queue.Wait();
  queue.EndTrace(trace);
  CHECK(idle_finishes == 0);
}

TEST_CASE("traces may overlap") {
  const Counting c;
  Queue& queue = c.device->queue();
  const auto now = [] { return std::chrono::system_clock::now().time_since_epoch(); };
  const auto before = now();
  const size_t outer = queue.BeginTrace();
  Add(*c.device, *c.kernel, c.block.buffer(), 3, 1);
  const size_t inner = queue.BeginTrace();
  Read(*c.device, c.block.buffer(), 3);
  const std::vector<TraceEvent> first = queue.EndTrace(outer), second = queue.EndTrace(inner);
  REQUIRE((first.size() == 2 && second.size() == 1 && second[0].bytes == 12));
  REQUIRE((first[0].name == "add" && first[0].label == "the label" && first[0].groups == 3));
  const std::chrono::nanoseconds start(first[0].start_ns);
  REQUIRE((before <= start && start <= now()));
}

TEST_CASE("a forked child is refused") {
  const Counting c;
  c.device->queue().Wait();
  const pid_t child = fork();
  if (child == 0) {
    const auto refused = [](auto body) { return Throws(Code::kFailedPrecondition, "spawn", body); };
    _exit(!(refused([&] { Read(*c.device, c.block.buffer(), 1); }) &&
            refused([&] { c.device->memory().Allocate(1); }) &&
            refused([&] { c.device->programs().Build({kAddProgram}); })));
  }
  int status = -1;
  REQUIRE((waitpid(child, &status, 0) == child && status == 0));
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
