#include "cc/runtime/threads.h"

#include <doctest/doctest.h>

#include <string>

namespace tf_opencl::runtime {
namespace {

TEST_CASE("A copy on several threads takes every byte, and no other") {
  for (const int64_t bytes : {0, 5, 4 << 20, (9 << 20) + 3}) {
    std::string source(bytes, 0), destination(bytes + 2, '.');
    for (int64_t i = 0; i < bytes; ++i) source[i] = i % 251;
    CopyOnThreads(&destination[1], source.data(), bytes);
    CHECK((destination == "." + source + "."));
  }
}

}  // namespace
}  // namespace tf_opencl::runtime
