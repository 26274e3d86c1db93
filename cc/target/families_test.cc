#include <doctest/doctest.h>

#include <ostream>
#include <string>

#include "cc/base/error.h"
#include "cc/target/family.h"

namespace tf_opencl::compiler {
namespace {

TEST_CASE("chips are known by the names that drivers give them") {
  constexpr char kAmd[] = "AMD Accelerated Parallel Processing",
                 kIntel[] = "Intel(R) OpenCL Graphics";
  const struct {
    const char *platform, *device, *family;
  } cases[] = {
      {"NVIDIA CUDA", "NVIDIA H100 80GB HBM3", "hopper"},
      {"NVIDIA CUDA", "NVIDIA GH200 480GB", "hopper"},
      {"NVIDIA CUDA", "NVIDIA GeForce GTX 1060 6GB", "ampere"},
      {"rusticl", "zink Vulkan 1.3(NVIDIA H100 (NVIDIA_PROPRIETARY))", "generic"},
      {kAmd, "gfx803", "gcn"},
      {kAmd, "Ellesmere", "gcn"},
      {kAmd, "gfx90c:xnack-", "gcn"},
      {kAmd, "gfx906:sramecc+:xnack-", "vega20"},
      {kAmd, "gfx908:sramecc+:xnack-", "cdna1"},
      {kAmd, "gfx90a:sramecc+:xnack-", "cdna2"},
      {kAmd, "gfx1010:xnack-", "rdna1"},
      {kAmd, "gfx1012:xnack-", "rdna2"},
      {kAmd, "gfx942:sramecc+:xnack-", "cdna3"},
      {kAmd, "gfx1030", "rdna2"},
      {kAmd, "gfx1151", "rdna3"},
      {kAmd, "gfx1201", "rdna4"},
      {"rusticl", "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 19.1.7)", "rdna2"},
      {"rusticl", "AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 19.1.7)", "rdna3"},
      {"rusticl", "AMD Radeon Graphics (radeonsi, renoir, LLVM 19.1.7)", "gcn"},
      {kIntel, "Intel(R) UHD Graphics 620", "gen9"},
      {kIntel, "Intel(R) UHD Graphics 770", "xe-lp"},
      {kIntel, "Intel(R) Iris(R) Xe Graphics", "xe-lp"},
      {kIntel, "Intel(R) Arc(TM) A770 Graphics", "xe-hpg"},
      {kIntel, "Intel(R) Arc(TM) Pro A60 Graphics", "xe-hpg"},
      {kIntel, "Intel(R) Arc(TM) 140T GPU", "xe-hpg"},
      {kIntel, "Intel(R) Arc(TM) Graphics", "xe-lpg"},
      {kIntel, "Intel(R) Arc(TM) B580 Graphics", "xe2"},
      {kIntel, "Intel(R) Arc(TM) 140V GPU", "xe2"},
      {"ARM Platform", "Mali-G610 r0p0", "mali"},
      {"QUALCOMM Snapdragon(TM)", "QUALCOMM Adreno(TM) 740", "generic"},
  };
  for (const auto& known : cases) {
    CHECK_MESSAGE(FamilyOfGpu(known.platform, known.device).name == known.family,
                  std::string(known.device));
  }
}

TEST_CASE("a name may have any case, and a wrong one gets the list") {
  CHECK(FamilyNamed("Xe-HPG").name == "xe-hpg");
  CHECK_THROWS_WITH_AS(FamilyNamed("rdna"), doctest::Contains("rdna4, rdna3"), Error);
}

}  // namespace

}  // namespace tf_opencl::compiler
