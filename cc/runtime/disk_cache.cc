// A file holds kFormat, the checksum of the rest, the key's length, the key and the value. Having
// the whole key there makes it harmless for two keys to get the same name.

#include "cc/runtime/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/base/strings.h"

namespace tf_opencl::runtime {
namespace {

constexpr std::string_view kFormat = "tf_opencl cache 1\n";
constexpr size_t kDigestLength = 16;
constexpr std::string_view kExtension = ".program";

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

// FNV-1a, in hexadecimal.
std::string Digest(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  char text[kDigestLength + 1];
  std::snprintf(text, sizeof(text), "%016" PRIx64, hash);
  return text;
}

std::string KeyField(const std::string& key) { return StrCat("\n", key.size(), "\n", key); }

std::string ReadFile(const std::string& path, int64_t max_bytes) {
  // Opening a pipe in the usual way would wait for a writer.
  const File file(fdopen(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), "rb"), std::fclose);
  struct stat status;
  if (!file || fstat(fileno(file.get()), &status) != 0 || status.st_size > max_bytes) return "";
  std::string bytes(status.st_size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  return bytes;
}

// Readers see the old file or the whole new one.
void ReplaceFile(const std::string& path, const std::string& bytes) {
  std::string temporary = path + ".XXXXXX";
  const int file = mkostemp(temporary.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool written =
      write(file, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  if (close(file) != 0 || !written || std::rename(temporary.c_str(), path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
}

void MakeFolders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0700);
  }
}

}  // namespace

DiskCache::DiskCache(std::string folder, int64_t max_bytes)
    : folder_(std::move(folder)), max_bytes_(max_bytes) {}

bool DiskCache::IsPrivate() const {
  struct stat status;
  return stat(folder_.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string DiskCache::PathFor(const std::string& key) const {
  return StrCat(folder_, "/", Digest(key), kExtension);
}

std::optional<std::string> DiskCache::Load(const std::string& key) const {
  if (!IsPrivate()) return std::nullopt;
  const std::string path = PathFor(key), file = ReadFile(path, max_bytes_), field = KeyField(key);
  const std::string_view body =
      std::string_view(file).substr(std::min(file.size(), kFormat.size() + kDigestLength));
  if (!StartsWith(file, StrCat(kFormat, Digest(body))) || !StartsWith(body, field)) {
    return std::nullopt;
  }
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // Pruning goes by this time.
  return std::string(body.substr(field.size()));
}

void DiskCache::Store(const std::string& key, const std::string& value) {
  MakeFolders(folder_);
  if (!IsPrivate()) return;
  const std::string body = KeyField(key) + value, file = StrCat(kFormat, Digest(body), body);
  ReplaceFile(PathFor(key), file);
  if ((bytes_until_pruning_ -= file.size()) < 0) {
    bytes_until_pruning_ = max_bytes_ / 8;
    Prune();
  }
}

// Removes the least recently used files, and leaves room for what is stored until the next time.
void DiskCache::Prune() const {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder_.c_str()), closedir);
  if (!listing) return;
  std::vector<std::tuple<time_t, int64_t, int64_t, std::string>> files;
  int64_t total = 0;
  while (const dirent* entry = readdir(listing.get())) {
    const std::string path = StrCat(folder_, "/", entry->d_name);
    struct stat status;
    if (std::string_view(entry->d_name).find(kExtension) == kDigestLength &&
        lstat(path.c_str(), &status) == 0) {
      files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, path);
      total += status.st_size;
    }
  }
  std::sort(files.begin(), files.end());
  for (const auto& [seconds, nanoseconds, bytes, path] : files) {
    if (total <= max_bytes_ - max_bytes_ / 8) break;
    unlink(path.c_str());
    total -= bytes;
  }
}

}  // namespace tf_opencl::runtime
