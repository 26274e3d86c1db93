#include "cc/base/settings.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "cc/base/error.h"
#include "cc/base/numbers.h"

namespace tf_opencl {
namespace {

constexpr const char* kNames[] = {
    "TF_OPENCL_BUILD_PROCESSES", "TF_OPENCL_CACHE_DIR", "TF_OPENCL_CHECKS",
    "TF_OPENCL_DEVICE_CLASS",    "TF_OPENCL_DUMP",      "TF_OPENCL_FUSED_ATTENTION",
    "TF_OPENCL_FUSION",          "TF_OPENCL_LIBRARY",   "TF_OPENCL_MEMORY_LIMIT",
    "TF_OPENCL_PORTABLE",        "TF_OPENCL_TARGET",    "TF_OPENCL_VISIBLE_DEVICES",
    "TF_OPENCL_WINOGRAD",
};

// How many letters must be added, dropped or changed to get `valid`, apart from their case.
int Slips(std::string_view typed, std::string_view valid) {
  std::vector<int> row(valid.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (unsigned char letter : typed) {
    int diagonal = row[0]++;
    for (size_t i = 0; i < valid.size(); ++i) {
      const int changed = diagonal + (std::toupper(letter) != valid[i]);
      diagonal = std::exchange(row[i + 1], std::min({changed, row[i] + 1, row[i + 1] + 1}));
    }
  }
  return row.back();
}

// A name far from all of ours may be someone else's, such as a container's TF_OPENCL_VERSION, so
// it gets only a warning.
void CheckNames() {
  constexpr int kMostSlips = 2;
  const std::vector<std::string> names(std::begin(kNames), std::end(kNames));
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (std::count(names.begin(), names.end(), name)) continue;
    const std::string complaint =
        StrCat(name, " is not a setting. The settings are ", StrJoin(names, ", "), ".");
    for (const std::string& valid : names) {
      Require(Slips(name, valid) > kMostSlips, complaint, " Did you mean ", valid, "?");
    }
    if (StartsWith(name, "TF_OPENCL_")) std::fprintf(stderr, "tf_opencl: %s\n", complaint.c_str());
  }
}

// Without what a file of variables leaves around a value: spaces, a carriage return, and quotes.
std::string Text(const char* name) {
  const char* raw = std::getenv(name);
  const std::string value = Trimmed(raw ? raw : "");
  const bool is_quoted =
      value.size() >= 2 && value.front() == value.back() && std::strchr("\"'", value.front());
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

// Only a shell expands "~", and only outside quotes.
std::string Path(const char* name) {
  std::string path = Text(name);
  if (!StartsWith(path, "~")) return path;
  const std::string home = path.substr(0, path.find('/'));
  glob_t found = {};
  if (glob(home.c_str(), GLOB_TILDE | GLOB_NOCHECK, nullptr, &found) == 0)
    path.replace(0, home.size(), found.gl_pathv[0]);
  globfree(&found);
  return path;
}

bool IsOneOf(const std::string& value, std::initializer_list<const char*> words) {
  return std::count(words.begin(), words.end(), Lowercase(value));
}

std::optional<bool> Switch(const char* name) {
  const std::string value = Text(name);
  if (value.empty()) return std::nullopt;
  const bool is_on = IsOneOf(value, {"1", "true", "on", "yes"});
  Require(is_on || IsOneOf(value, {"0", "false", "off", "no"}), name, " is '", value,
          "', but it must be 0 or 1 (or true, false, on, off, yes or no)");
  return is_on;
}

std::optional<DeviceClass> Class(const char* name) {
  const std::string value = Text(name);
  if (value.empty()) return std::nullopt;
  Require(IsOneOf(value, {"gpu", "cpu"}), name, " is '", value, "', but it must be gpu or cpu");
  return IsOneOf(value, {"gpu"}) ? DeviceClass::kGpu : DeviceClass::kCpu;
}

// G, GB and GiB all mean 2^30, as they do on a graphics card's box.
std::optional<int64_t> Bytes(const char* name) {
  const std::string value = Text(name);
  if (value.empty()) return std::nullopt;
  std::string_view rest = value;
  const double number = TakeNumber<double>(rest).value_or(0);
  const std::string unit = Lowercase(Trimmed(rest));
  const size_t prefix = std::string_view("kmgt").find(unit[0]);
  const bool has_prefix = prefix != std::string_view::npos;
  const bool is_unit =
      has_prefix ? IsOneOf(unit.substr(1), {"", "b", "i", "ib"}) : IsOneOf(unit, {"", "b"});
  const double bytes = has_prefix ? std::ldexp(number, 10 * (prefix + 1)) : number;
  Require(is_unit && bytes >= 1 && bytes < 1e18, name, " is '", value,
          "', but it must be a size, such as 4G, 1.5GB or 512MiB");
  // TensorFlow's own memory_limit counts in MiB. No card has a million of those.
  Require(!unit.empty() || bytes >= 1 << 20, name, " is '", value,
          "', which is ambiguous: it could be bytes, megabytes or gigabytes. Add a unit, as in ",
          value, "M or ", value, "G");
  return static_cast<int64_t>(bytes);
}

std::optional<int> Count(const char* name, int most) {
  const std::string value = Text(name);
  if (value.empty()) return std::nullopt;
  int count = -1;
  const char* end = value.data() + value.size();
  Require(std::from_chars(value.data(), end, count).ptr == end && count >= 0 && count <= most, name,
          " is '", value, "', but it must be a whole number from 0 to ", most);
  return count;
}

std::string CacheDir() {
  if (std::string chosen = Path("TF_OPENCL_CACHE_DIR"); !chosen.empty()) return chosen;
  if (std::string xdg = Path("XDG_CACHE_HOME"); StartsWith(xdg, "/")) return xdg + "/tf_opencl";
  const std::string home = Text("HOME");
  return home.empty() ? "" : home + "/.cache/tf_opencl";
}

}  // namespace

Settings ReadSettings() {
  CheckNames();
  Settings settings;
  settings.fusion = Switch("TF_OPENCL_FUSION").value_or(true);
  settings.checks = Switch("TF_OPENCL_CHECKS").value_or(false);
  settings.portable = Switch("TF_OPENCL_PORTABLE").value_or(false);
  settings.fused_attention = Switch("TF_OPENCL_FUSED_ATTENTION");
  settings.winograd = Switch("TF_OPENCL_WINOGRAD");
  settings.dump_dir = Path("TF_OPENCL_DUMP");
  settings.device_class = Class("TF_OPENCL_DEVICE_CLASS");
  settings.target = Text("TF_OPENCL_TARGET");
  settings.library = Path("TF_OPENCL_LIBRARY");
  if (std::getenv("TF_OPENCL_VISIBLE_DEVICES"))
    settings.visible_devices = Text("TF_OPENCL_VISIBLE_DEVICES");
  settings.memory_limit = Bytes("TF_OPENCL_MEMORY_LIMIT");
  settings.build_processes = Count("TF_OPENCL_BUILD_PROCESSES", 64);
  settings.cache_dir = CacheDir();
  return settings;
}

const Settings& GetSettings() {
  static const Settings settings = ReadSettings();
  return settings;
}

}  // namespace tf_opencl
