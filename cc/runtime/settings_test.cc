#include "cc/base/settings.h"

#include "cc/runtime/testing.h"

namespace tf_opencl::runtime::testing {
namespace {

Settings With(const char* name, const char* value) {
  setenv(name, value, 1);
  const std::shared_ptr<void> restore(nullptr, [name](void*) { unsetenv(name); });
  return ReadSettings();
}

void SizesAsPeopleTypeThem() {
  for (const char* size :
       {"4G", "4GB", "4GiB", "4Gi", "4 gb", "4096M", "4.0G\r", "\"4G\"", "4294967296"}) {
    EXPECT(With("TF_OPENCL_MEMORY_LIMIT", size).memory_limit == int64_t{4} << 30);
  }
  EXPECT(With("TF_OPENCL_MEMORY_LIMIT", "4096B").memory_limit == 4096);
  for (const char* size : {"4096", "4", "0.5e1"}) {
    EXPECT(
        Throws(Code::kInvalidArgument, "ambiguous", [&] { With("TF_OPENCL_MEMORY_LIMIT", size); }));
  }
}

void SwitchesAsPeopleTypeThem() {
  for (const char* on : {"1", "true", "True", "ON", "yes", " 1 "})
    EXPECT(With("TF_OPENCL_CHECKS", on).checks);
  for (const char* off : {"0", "false", "FALSE", "off", "No", "'0'"})
    EXPECT(!With("TF_OPENCL_FUSION", off).fusion);
}

void PathsMayStartAtHome() {
  setenv("HOME", "/no such/home", 1);
  EXPECT(With("TF_OPENCL_CACHE_DIR", "~/a[b]").cache_dir == "/no such/home/a[b]");
  EXPECT(With("TF_OPENCL_DUMP", "~").dump_dir == "/no such/home");
  EXPECT(With("TF_OPENCL_LIBRARY", "lib/~/x.so").library == "lib/~/x.so");
}

}  // namespace
}  // namespace tf_opencl::runtime::testing

int main() {
  using namespace tf_opencl::runtime::testing;
  return RunTests(
      {TEST(SizesAsPeopleTypeThem), TEST(SwitchesAsPeopleTypeThem), TEST(PathsMayStartAtHome)});
}
