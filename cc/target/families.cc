#include <regex.h>

#include "cc/base/error.h"
#include "cc/target/family.h"
#include "cc/target/forms.h"

namespace tf_opencl::compiler {
namespace {

constexpr int64_t kKi = 1 << 10, kGi = 1 << 30;

std::vector<Family> Table() {
  const std::vector<const Form*> portable = {&PortableForm()}, lean = {&LeanPortableForm()};
  // The first pattern that matches counts. Each row has the name, the pattern, the example
  //   {name, cores, memory, allocation, local, parameters, group, vector, fp64, exact division},
  // and then lanes, registers, the core's registers and local memory, its units, the least
  // resident work-items, and the forms.
  // clang-format off
  return {
      {"generic", nullptr,
       {"a GPU of unknown make", 16, 4 * kGi, kGi, 32 * kKi, 1024, 256, 1, false, false},
       32, 168, 64 * kKi, 32 * kKi, 1, 0, portable},
      {"cpu", nullptr,
       {"a CPU with AVX2", 8, 16 * kGi, 4 * kGi, 32 * kKi, 1024, 4096, 8, true, true},
       1, 255, 0, 0, 1, 0, portable, {}, /*group_size=*/64, /*busy_groups=*/1},

      {"hopper", "^NVIDIA CUDA: .*\\bG?H[0-9]{2,3}",
       {"NVIDIA H100", 132, 79 * kGi, 19 * kGi, 48 * kKi, 32764, 1024, 1, true, true},
       32, 255, 64 * kKi, 225 * kKi, 1, 0, portable,
       {&WgmmaForm(), &TmaForm(), &MmaForm(), &Mma64Form()}},
      // Also every other chip under NVIDIA's driver. On older ones the probe rules the units out.
      {"ampere", "^NVIDIA CUDA: ",
       {"GeForce RTX 3060", 28, 12 * kGi, 3 * kGi, 48 * kKi, 4352, 1024, 1, true, true},
       32, 255, 64 * kKi, 99 * kKi, 1, 0, portable, {&MmaForm()}},

      // Two waves on each SIMD of GCN and CDNA, and four on RDNA. A convolution can take more
      // registers than estimated, and the former two lose a wave beyond 128.
      {"cdna1", "gfx908|Instinct MI100",
       {"Instinct MI100", 120, 32 * kGi, 27 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       64, 120, 64 * kKi, 64 * kKi, 1, 512, lean, {&MfmaForm()}},
      {"cdna2", "gfx90a|Instinct MI2[0-9]{2}",
       {"Instinct MI210", 104, 64 * kGi, 54 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       64, 120, 128 * kKi, 64 * kKi, 1, 512, lean, {&MfmaForm()}},
      {"cdna3", "gfx9[45].|Instinct MI3[0-9]{2}",
       {"Instinct MI300X", 304, 192 * kGi, 163 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       64, 120, 128 * kKi, 64 * kKi, 1, 512, lean, {&MfmaForm()}},
      {"rdna4", "gfx12[0-9]{2}|navi4",
       {"Radeon RX 9070 XT", 32, 16 * kGi, 13 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       32, 128, 192 * kKi, 128 * kKi, 1, 512, lean, {&Wmma4Form()}},
      {"rdna3", "gfx11[0-9]{2}|navi3|phoenix",
       {"Radeon RX 7900 XTX", 48, 24 * kGi, 20 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       32, 128, 192 * kKi, 128 * kKi, 1, 512, lean, {&Wmma3Form()}},
      // The other chips of RDNA1 have dot products, and count as RDNA2.
      {"rdna1", "gfx101[03]|navi10",
       {"Radeon RX 5700 XT", 20, 8 * kGi, 6 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       32, 128, 128 * kKi, 128 * kKi, 1, 512, lean},
      {"rdna2", "gfx10[0-9]{2}|navi[12]|vangogh|rembrandt|raphael|mendocino",
       {"Radeon RX 6800", 30, 16 * kGi, 13 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       32, 128, 128 * kKi, 128 * kKi, 1, 512, lean, {&Dot2Form()}},
      {"vega20", "gfx906|vega20",
       {"Radeon VII", 60, 16 * kGi, 13 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       64, 120, 64 * kKi, 64 * kKi, 1, 512, lean, {&LeanDot2Form()}},
      {"gcn", "gfx[6-9]|radeon|polaris|vega|^AMD Accelerated",
       {"Radeon RX 580", 36, 8 * kGi, 6 * kGi, 64 * kKi, 1024, 256, 1, true, true},
       64, 120, 64 * kKi, 64 * kKi, 1, 512, lean},

      // Of the 128 registers, loads and stores take some for their messages.
      {"xe2", "Arc.* (B[0-9]{2,3}|1[34]0V)|\\b(BMG|LNL|PTL)\\b|Data Center GPU Max",
       {"Arc B580", 20, 12 * kGi, 4 * kGi, 128 * kKi, 2048, 1024, 1, true, true},
       16, 112, 128 * kKi, 128 * kKi, 8, 0, {&RoomyPortableForm()}, {&Dpas16Form()}},
      {"xe-hpg", "Intel.*(Arc.* (A[0-9]{2,3}|1[34]0T)|DG2|Flex)",
       {"Arc A770", 32, 16 * kGi, 4 * kGi, 64 * kKi, 2048, 1024, 1, false, true},
       8, 112, 128 * kKi, 128 * kKi, 16, 0, {&RoomyPortableForm()}, {&Dpas8Form()}},
      {"xe-lpg", "Intel.*(Arc|MTL|ARL)",
       {"Arc Graphics of Meteor Lake", 8, 14 * kGi, 4 * kGi, 64 * kKi, 2048, 1024, 1, true, true},
       8, 112, 128 * kKi, 128 * kKi, 16, 0, lean},
      {"gen9", "Intel.*(HD Graphics P?[4-6][0-9]{2}|Iris.*(Plus|Pro|Graphics 5)|Gen9)",
       {"UHD Graphics 620", 3, 6 * kGi, 3 * kGi, 64 * kKi, 2048, 256, 1, true, true},
       8, 112, 56 * kKi, 64 * kKi, 8, 0, lean},
      {"xe-lp", "Intel.*Graphics",
       {"Iris Xe Graphics", 6, 12 * kGi, 4 * kGi, 64 * kKi, 2048, 512, 1, false, false},
       8, 112, 112 * kKi, 128 * kKi, 16, 0, lean},

      {"mali", "Mali|Immortalis",
       {"Mali-G610", 4, 8 * kGi, 2 * kGi, 32 * kKi, 1024, 1024, 4, false, false},
       16, 64, 64 * kKi, 32 * kKi, 1, 0, {&UnstagedForm(), &LeanPortableForm()}},
  };
  // clang-format on
}

// The columns in which only a few rows differ from the defaults.
std::vector<Family> WithExceptions(std::vector<Family> families) {
  for (Family& family : families) {
    if (family.name == "generic" || family.name == "mali") family.stamina = {2, 0.5};
    if (StartsWith(family.name, "rdna") || StartsWith(family.name, "xe")) family.stamina = {32, 2};
    family.pays_for_buffers =
        family.name == "hopper" || family.name == "ampere" || family.name == "generic";
    family.has_quick_denormals = family.name == "hopper" || family.name == "ampere";
    if (family.name == "hopper") family.stamina = {100, 10};
    if (family.name == "ampere") {
      family.stamina = {48, 4};
      // By the data sheets, an SM of a GeForce card issues `mma` at a quarter to an eighth of the
      // rate of Hopper's.
      family.costs.matrix_slowdown = 4;
      // A few bytes, and the padding up to an array's alignment.
      family.kept_local_memory = kKi;
    }
  }
  return families;
}

bool Matches(const char* pattern, const std::string& text) {
  regex_t compiled;
  Ensure(regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0, pattern,
         " is no regular expression");
  const bool matches = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches;
}

}  // namespace

const std::vector<Family>& Families() {
  static const auto& families = *new std::vector<Family>(WithExceptions(Table()));
  return families;
}

const Family& FamilyNamed(std::string_view name, std::string_view setting) {
  std::vector<std::string> names;
  for (const Family& family : Families()) {
    names.emplace_back(family.name);
    if (family.name == Lowercase(std::string(name))) return family;
  }
  Fail(Code::kInvalidArgument, setting, " is '", name, "', but it must be one of ",
       StrJoin(names, ", "));
}

const Family& FamilyOfGpu(std::string_view platform, std::string_view device) {
  for (const Family& family : Families()) {
    if (family.pattern && Matches(family.pattern, StrCat(platform, ": ", device))) return family;
  }
  return FamilyNamed("generic");
}

}  // namespace tf_opencl::compiler
