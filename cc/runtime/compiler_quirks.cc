#include "cc/runtime/compiler_quirks.h"

#include "cc/base/program_source.h"
#include "cc/base/replace.h"
#include "cc/base/strings.h"

namespace tf_opencl::runtime {

std::string BuildOptions(const DeviceInfo& device) {
  // The simulator doesn't know some of the instructions that its own optimizer and inliner emit.
  if (device.platform == "Oclgrind") return "-cl-std=CL1.2 -w -cl-opt-disable -Dalways_inline=";
  return StandardBuildOptions(device.has_exact_division);
}

// Hints on nested loops can make Rusticl's front end emit invalid SPIR-V, on which Rusticl aborts
// the process. Under another name they are ignored, and Mesa unrolls loops by itself.
std::string Adapted(std::string source, const DeviceInfo& device) {
  if (device.platform != "rusticl") return source;
  for (const std::string pragma : {"#pragma ", "_Pragma(\""}) {
    for (const char* hint : {"unroll", "nounroll", "clang loop"}) {
      source = ReplaceAll(source, pragma + hint, pragma + "ignored");
    }
  }
  // Except under Zink, which leaves that to a compiler that sees only one array of scratch memory.
  if (StartsWith(device.name, "zink")) source.insert(0, "#define UNROLLS_NOTHING\n");
  // Once a work-item has left a loop, llvmpipe may lose what its last atomic there returned.
  if (StartsWith(device.name, "llvmpipe"))
    source.insert(0, "#define FORGETS_ATOMICS_AFTER_LOOPS\n");
  // Mesa inlines by itself. If the front end does, it takes the first element of an array for the
  // array, and Mesa then keeps the array in scratch memory: even a kernel's own parameters.
  return ReplaceAll(source, "__attribute__((always_inline))", "");
}

// PoCL has a cache of its own. Asked for a binary, it compiles the kernel a second time, for
// work-groups of any size.
bool BinariesAreCheap(const DeviceInfo& device) {
  return device.platform != "Portable Computing Language";
}

// NVIDIA's compiler fits a kernel's registers to its required size, yet the driver says 256.
bool UnderstatesKernelLimits(const DeviceInfo& device) { return device.platform == "NVIDIA CUDA"; }

// NVIDIA's driver builds one program at a time in a process, however many threads ask. Any GPU's
// driver may, and where one doesn't, helpers are no slower than threads.
bool GainsFromBuildHelpers(const DeviceInfo& device) {
  return device.is_gpu && device.platform != "Oclgrind" && BinariesAreCheap(device);
}

// Mesa's software device silently ends a work-item's loops after 65,535 iterations in all.
bool CutsLoopsShort(const DeviceInfo& device) { return StartsWith(device.name, "llvmpipe"); }

}  // namespace tf_opencl::runtime
