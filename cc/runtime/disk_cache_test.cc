#include "cc/runtime/disk_cache.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <iterator>

#include "cc/runtime/fixtures.h"

namespace tf_opencl::runtime::testing {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> Files(const std::string& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

TEST_CASE("every damage is a miss") {
  const TemporaryFolder folder;
  DiskCache cache(folder.path(), 1 << 20);
  const std::string value("bin\0ary", 7);
  cache.Store("key", value);
  REQUIRE((cache.Load("key") == value && !cache.Load("other")));
  const fs::path path = Files(folder.path()).at(0);
  std::ifstream file(path);
  const std::string intact(std::istreambuf_iterator<char>(file), {});
  const auto misses = [&](const std::string& contents) {
    std::ofstream(path) << contents;
    return !cache.Load("key");
  };
  for (size_t i = 0; i < intact.size(); ++i) {
    REQUIRE(misses(intact.substr(0, i)));
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = intact;
      flipped[i] ^= 1 << bit;
      REQUIRE(misses(flipped));
    }
  }
  REQUIRE((misses(intact + "x") && !misses(intact)));
  fs::remove(path);
  REQUIRE((mkfifo(path.c_str(), 0600) == 0 && !cache.Load("key")));
}

TEST_CASE("it is private") {
  const TemporaryFolder parent;
  const std::string folder = parent.path() + "/new/programs";
  DiskCache cache(folder, 1 << 20);
  cache.Store("key", "value");
  REQUIRE(fs::status(folder).permissions() == fs::perms::owner_all);
  REQUIRE(fs::status(Files(folder).at(0)).permissions() == fs::perms(0600));
  fs::permissions(folder, fs::perms::all);
  cache.Store("another", "value");
  REQUIRE((!cache.Load("key") && Files(folder).size() == 1));
}

TEST_CASE("it is bounded and removes only its own") {
  const TemporaryFolder folder;
  std::ofstream(folder.path() + "/notes.txt") << "mine";
  DiskCache cache(folder.path(), 20'000);
  for (int i = 0; i < 100; ++i) {
    cache.Store(StrCat(i), std::string(1000, 'x'));
    uintmax_t total = 0;
    for (const fs::path& path : Files(folder.path())) total += fs::file_size(path);
    REQUIRE(total <= 20'004);
  }
  REQUIRE((!cache.Load("0") && Files(folder.path()).size() > 10));
  REQUIRE(fs::exists(folder.path() + "/notes.txt"));
}

TEST_CASE("a full or missing disk loses nothing") {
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
  REQUIRE((cache.Load("key") == "old" && Files(folder.path()).size() == 1));

  DiskCache impossible(Files(folder.path())[0] / "below_a_file", 1 << 20);
  impossible.Store("key", "value");
  REQUIRE(!impossible.Load("key"));
}

TEST_CASE("a reader never sees half a write") {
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
    REQUIRE((seen == values[0] || seen == values[1]));
  }
}

}  // namespace
}  // namespace tf_opencl::runtime::testing
