#include "cc/runtime/progress.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

using namespace std::chrono_literals;

// What two steps write to the descriptor `writing`, read back from `reading`. Closes both.
std::string Output(int writing, int reading, std::chrono::milliseconds patience) {
  std::FILE* stream = fdopen(writing, "w");
  {
    Progress progress("working", 2, stream, patience);
    progress.Advance();
    progress.Advance();
  }
  std::fclose(stream);
  std::string text;
  for (char letter; read(reading, &letter, 1) == 1;) text += letter;
  close(reading);
  return text;
}

std::string OnTerminal(std::chrono::milliseconds patience) {
  const int master = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE((master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0));
  return Output(open(ptsname(master), O_WRONLY | O_NOCTTY), master, patience);
}

TEST_CASE("long work shows on a terminal") {
  REQUIRE(OnTerminal(0s) == "\r\033[Ktf_opencl: working, 1 of 2\r\033[K");
}

TEST_CASE("short work is silent") { REQUIRE(OnTerminal(1h).empty()); }

TEST_CASE("logs get nothing") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  REQUIRE(Output(ends[1], ends[0], 0s).empty());
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
