#include "cc/runtime/disk_cache.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <iterator>

#include "cc/runtime/testing.h"

namespace tf_opencl::runtime::testing {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> Files(const std::string& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

void EveryDamageIsAMiss() {
  const TemporaryFolder folder;
  DiskCache cache(folder.path(), 1 << 20);
  const std::string value("bin\0ary", 7);
  cache.Store("key", value);
  EXPECT(cache.Load("key") == value && !cache.Load("other"));
  const fs::path path = Files(folder.path()).at(0);
  std::ifstream file(path);
  const std::string intact(std::istreambuf_iterator<char>(file), {});
  const auto misses = [&](const std::string& contents) {
    std::ofstream(path) << contents;
    return !cache.Load("key");
  };
  for (size_t i = 0; i < intact.size(); ++i) {
    EXPECT(misses(intact.substr(0, i)));
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = intact;
      flipped[i] ^= 1 << bit;
      EXPECT(misses(flipped));
    }
  }
  EXPECT(misses(intact + "x") && !misses(intact));
  fs::remove(path);
  EXPECT(mkfifo(path.c_str(), 0600) == 0 && !cache.Load("key"));
}

void ItIsPrivate() {
  const TemporaryFolder parent;
  const std::string folder = parent.path() + "/new/programs";
  DiskCache cache(folder, 1 << 20);
  cache.Store("key", "value");
  EXPECT(fs::status(folder).permissions() == fs::perms::owner_all);
  EXPECT(fs::status(Files(folder).at(0)).permissions() == fs::perms(0600));
  fs::permissions(folder, fs::perms::all);
  cache.Store("another", "value");
  EXPECT(!cache.Load("key") && Files(folder).size() == 1);
}

void ItIsBoundedAndRemovesOnlyItsOwn() {
  const TemporaryFolder folder;
  std::ofstream(folder.path() + "/notes.txt") << "mine";
  DiskCache cache(folder.path(), 20'000);
  for (int i = 0; i < 100; ++i) {
    cache.Store(StrCat(i), std::string(1000, 'x'));
    uintmax_t total = 0;
    for (const fs::path& path : Files(folder.path())) total += fs::file_size(path);
    EXPECT(total <= 20'004);
  }
  EXPECT(!cache.Load("0") && Files(folder.path()).size() > 10);
  EXPECT(fs::exists(folder.path() + "/notes.txt"));
}

void AFullOrMissingDiskLosesNothing() {
  const TemporaryFolder folder;
  DiskCache cache(folder.path(), 1 << 20);
  cache.Store("key", "old");
  rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  cache.Store("key", std::string(1000, 'x'));
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT(cache.Load("key") == "old" && Files(folder.path()).size() == 1);

  DiskCache impossible(Files(folder.path())[0] / "below_a_file", 1 << 20);
  impossible.Store("key", "value");
  EXPECT(!impossible.Load("key"));
}

void AReaderNeverSeesHalfAWrite() {
  const TemporaryFolder folder;
  DiskCache cache(folder.path(), 1 << 30);
  const std::string values[] = {std::string(50'000, 'a'), std::string(70'000, 'b')};
  cache.Store("key", values[0]);
  const pid_t writer = fork();
  if (writer == 0) {
    for (int i = 0; i < 100; ++i) cache.Store("key", values[i % 2]);
    _exit(0);
  }
  while (waitpid(writer, nullptr, WNOHANG) == 0) {
    const std::optional<std::string> seen = cache.Load("key");
    EXPECT(seen == values[0] || seen == values[1]);
  }
}

}  // namespace
}  // namespace tf_opencl::runtime::testing

int main() {
  using namespace tf_opencl::runtime::testing;
  return RunTests({TEST(EveryDamageIsAMiss), TEST(ItIsPrivate),
                   TEST(ItIsBoundedAndRemovesOnlyItsOwn), TEST(AFullOrMissingDiskLosesNothing),
                   TEST(AReaderNeverSeesHalfAWrite)});
}
