#include "cc/base/settings.h"

#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

Settings With(const char* name, const char* value) {
  setenv(name, value, 1);
  const std::shared_ptr<void> restore(nullptr, [name](void*) { unsetenv(name); });
  return ReadSettings();
}

TEST_CASE("sizes as people type them") {
  for (const char* size :
       {"4G", "4GB", "4GiB", "4Gi", "4 gb", "4096M", "4.0G\r", "\"4G\"", "4294967296"}) {
    REQUIRE(With("TF_OPENCL_MEMORY_LIMIT", size).memory_limit == int64_t{4} << 30);
  }
  REQUIRE(With("TF_OPENCL_MEMORY_LIMIT", "4096B").memory_limit == 4096);
  for (const char* size : {"4096", "4", "0.5e1"}) {
    REQUIRE(
        Throws(Code::kInvalidArgument, "ambiguous", [&] { With("TF_OPENCL_MEMORY_LIMIT", size); }));
  }
}

TEST_CASE("switches as people type them") {
  for (const char* on : {"1", "true", "True", "ON", "yes", " 1 "})
    REQUIRE(With("TF_OPENCL_CHECKS", on).checks);
  for (const char* off : {"0", "false", "FALSE", "off", "No", "'0'"})
    REQUIRE(!With("TF_OPENCL_FUSION", off).fusion);
}

TEST_CASE("paths may start at home") {
  setenv("HOME", "/no such/home", 1);
  REQUIRE(With("TF_OPENCL_CACHE_DIR", "~/a[b]").cache_dir == "/no such/home/a[b]");
  REQUIRE(With("TF_OPENCL_DUMP", "~").dump_dir == "/no such/home");
  REQUIRE(With("TF_OPENCL_LIBRARY", "lib/~/x.so").library == "lib/~/x.so");
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
