// This program is its own helper. ROLE says how it behaves as one.

#include "cc/runtime/build_helpers.h"

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "cc/runtime/build_service.h"
#include "cc/runtime/child_process.h"
#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

using std::chrono::milliseconds;

[[noreturn]] void Play(const std::string& role) {
  if (role == "real") ServeBuilds();
  if (role == "mute") pause();
  Send(0, role == "stranger" ? Message{"another protocol"} : Receive(0).value());
  while (const std::optional<Message> order = Receive(0)) {
    if (role == "crash") raise(SIGKILL);
    if (role == "hang") raise(SIGSTOP);
    if (role == "noise" && write(0, "not a message at all", 20) > 0) continue;
    Send(0, {order->at(0)});
  }
  _exit(0);
}

BuildHelpers::Options Playing(const char* role, int limit = 1) {
  setenv("ROLE", role, 1);
  return {"/proc/self/exe", limit, ""};
}

bool HasChildren() {
  siginfo_t ignored;
  return waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool Eventually(const std::function<bool()>& holds) {
  for (int i = 0; i < 6000; ++i) {
    if (holds()) return true;
    std::this_thread::sleep_for(milliseconds(10));
  }
  return false;
}

// Empty if it was left to this process.
std::string Build(BuildHelpers& helpers, const ProgramSource& source = kAddProgram) {
  bool built_here = false;
  const auto binary = helpers.Build(source, [&] { built_here = true; });
  REQUIRE(built_here != binary.has_value());
  return binary.value_or("");
}

bool Serves(BuildHelpers& helpers) {
  return Eventually([&] { return !Build(helpers).empty(); });
}

TEST_CASE("the real helper builds") {
  const auto device = NewDevice();
  BuildHelpers helpers(device->info(), Playing("real"));
  helpers.Start(1);
  REQUIRE(Serves(helpers));
  // An error is left to this process, which shows the log. The helper stays.
  REQUIRE((Build(helpers, {"nonsense", "add"}).empty() && !Build(helpers).empty()));
}

TEST_CASE("the real helper says why it cannot") {
  setenv("ROLE", "real", 1);
  const ChildProcess helper("/proc/self/exe");
  REQUIRE(Send(helper.socket(), Greeting({})));
  REQUIRE(StartsWith(Receive(helper.socket()).value().at(0), "it doesn't find the device"));
}

TEST_CASE("each caller gets its own answer") {
  BuildHelpers helpers({}, Playing("echo", 3));
  helpers.Start(3);
  REQUIRE(Serves(helpers));
  std::atomic<int> right{0};
  std::vector<std::thread> threads;
  for (int i = 0; i < 12; ++i) {
    threads.emplace_back([&, text = std::string(1 << 20, 'a' + i)] {
      right += Build(helpers, {text, "entry"}) == text;
    });
  }
  for (std::thread& thread : threads) thread.join();
  REQUIRE(right == 12);
}

TEST_CASE("a faulty helper costs only time") {
  for (const char* role : {"mute", "stranger", "crash", "hang", "noise"}) {
    BuildHelpers::Options options = Playing(role);
    options.patience = milliseconds(300);
    BuildHelpers helpers({}, options);
    helpers.Start(1);
    for (int i = 0; i < 20; ++i) {
      REQUIRE(Build(helpers).empty());
      std::this_thread::sleep_for(milliseconds(10));
    }
    REQUIRE(Eventually([&] { return Build(helpers).empty() && !HasChildren(); }));
  }
  BuildHelpers helpers({}, {"/no/such/program", 2, ""});
  helpers.Start(2);
  REQUIRE(Build(helpers).empty());
}

TEST_CASE("idle helpers leave and come back") {
  BuildHelpers::Options options = Playing("echo");
  options.idle_time = milliseconds(200);
  BuildHelpers helpers({}, options);
  for (int round = 0; round < 2; ++round) {
    REQUIRE(Eventually([&] { return helpers.Start(1), !Build(helpers).empty(); }));
    REQUIRE(Eventually([] { return !HasChildren(); }));
  }
}

TEST_CASE("dismissal ends even those that hang") {
  BuildHelpers helpers({}, Playing("mute", 2));
  helpers.Start(2);
  REQUIRE((Eventually(HasChildren) && helpers.Dismiss() && !HasChildren()));
  helpers.Start(2);
  REQUIRE(!helpers.Dismiss());
}

TEST_CASE("processes share the limit") {
  const TemporaryFolder seats;
  BuildHelpers::Options options = Playing("echo");
  options.seats = seats.path();
  BuildHelpers first({}, options), second({}, options);
  first.Start(1);
  REQUIRE(Serves(first));
  second.Start(1);
  std::this_thread::sleep_for(milliseconds(200));
  REQUIRE(Build(second).empty());
  first.Dismiss();
  REQUIRE(Eventually([&] { return second.Start(1), !Build(second).empty(); }));
}

// Run with a ROLE, this program stands in for a helper and never reaches the tests.
const bool kPlayed = [] {
  if (const char* role = getenv("ROLE")) Play(role);
  return false;
}();

}  // namespace
}  // namespace tf_opencl::runtime::testing
