// Wraps a hand-written routine into a kernel.

#include <algorithm>

#include "cc/base/arithmetic.h"
#include "cc/base/strings.h"
#include "cc/codegen/kernel_sources.h"
#include "cc/codegen/kernels.h"
#include "cc/ir/graph.h"
#include "cc/ir/routine.h"
#include "cc/target/forms.h"

namespace tf_opencl::compiler {
namespace {

int64_t ScratchBytes(const ir::RoutineNode& routine, int group_size) {
  return int64_t{routine.scratch_per_lane} * group_size + routine.scratch_per_group;
}

bool FitsLocalMemory(const ir::RoutineNode& routine, int group_size, const Target& target) {
  return ScratchBytes(routine, group_size) <= target.chip.local_memory;
}

int CooperativeGroupSize(const ir::RoutineNode& routine, const Target& target) {
  int size = std::min(target.group_size, ir::Routine::kLargestGroup);
  if (routine.lanes > 0) {
    size = routine.lanes;
    while (size > (target.is_gpu() ? target.chip.max_group_size : target.group_size)) size /= 2;
  }
  while (!FitsLocalMemory(routine, size, target) && FitsLocalMemory(routine, 1, target)) size /= 2;
  // PoCL 3.1 builds a group of one or two by copying the code for each work-item, and then aborts
  // the process on some nests of loops with barriers in them, such as QR's. So such a group
  // becomes a lone work-item, which waits for nobody.
  const bool works_alone = size <= 2 || (!target.is_gpu() && !target.chip.cuts_loops_short);
  return works_alone ? 1 : size;
}

}  // namespace

KernelCode WriteRoutineKernel(KernelWriter& kernel) {
  const ir::Node* call = kernel.group().head;
  const ir::RoutineNode& routine = *call->As<ir::RoutineNode>();
  const Target& target = kernel.target();
  const int group_size =
      routine.cooperative ? CooperativeGroupSize(routine, target) : target.group_size;
  if (group_size == 1)
    kernel.Declare(Statements{EndOfMacro{"barrier"}, Macro{"barrier(flags)", "(void)0"}});
  const int64_t scratch_bytes =
      routine.cooperative ? RoundUp(ScratchBytes(routine, group_size), 16) : 0;
  const bool is_local = !routine.cooperative || FitsLocalMemory(routine, group_size, target);
  if (routine.lanes > 0) {
    kernel.Define("SCRATCH", is_local ? "__local" : "__global");
    kernel.Define("SCRATCH_BYTES", StrCat(scratch_bytes));
  }
  for (const auto& [name, value] : routine.defines) kernel.Define(name, value);
  const std::string_view source =
      routine.source.empty() ? KernelSource(routine.file + ".cl") : routine.source;
  const auto asks_for = [&](const char* macro) {
    return routine.source.empty() && source.find(macro) != source.npos;
  };
  if (asks_for("SHUFFLE(")) kernel.UseSubgroups(routine.cooperative ? group_size : 1);
  if (asks_for("FAMILY_REGISTERS")) {
    kernel.Define("FAMILY_REGISTERS", StrCat(target.family->registers));
    kernel.Define("FAMILY_LANES", StrCat(target.family->lanes));
    const bool is_roomy = target.family->plain_forms.back() == &RoomyPortableForm();
    kernel.Define("CAN_DOUBLE_REGISTERS", is_roomy ? "1" : "0");
  }
  kernel.Declare(Source{source});

  std::vector<std::string> arguments = {"item"};
  const auto pass = [&](const ir::Node* node, bool written) {
    arguments.push_back(node->size ? kernel.Tensor(node, written) : "0");
  };
  for (int i = 0; i < routine.num_inputs; ++i) pass(call->operands[i], false);
  for (size_t i = 0; i < routine.outputs.size(); ++i) {
    const ir::RoutineNode::Output& output = routine.outputs[i];
    // An output that nobody reads still needs its memory.
    pass(output.initial_operand >= 0 ? call->operands[output.initial_operand]
                                     : ir::ResultOf(call, i),
         true);
  }
  for (int64_t size : routine.sizes) arguments.push_back("(long)" + kernel.Long(size));
  if (!is_local) {
    const ir::ResultNode spare{static_cast<int>(routine.outputs.size())};
    pass(ir::AddNode(spare, ir::DType::kUint8, routine.items * scratch_bytes, {call}), true);
    StrAppend(arguments.back(), " + item * ", scratch_bytes);
  } else if (routine.cooperative) {
    arguments.push_back("(__local void*)shared");
  }

  const Variable item{StorageType(ir::DType::kInt64), "item"};
  const Call run{routine.entry, arguments};
  const std::string name = "run_" + routine.entry;
  if (routine.cooperative) {
    return kernel.Finish(name, {Definition{item, "group"}, run},
                         {routine.items, group_size, is_local ? scratch_bytes : 0});
  }
  return kernel.Finish(name,
                       {Definition{item, "(long)group * GROUP_SIZE + get_local_id(0)"},
                        OnlyIf("item < (long)" + kernel.Long(routine.items), run)},
                       {CeilDiv(routine.items, group_size), group_size});
}

}  // namespace tf_opencl::compiler
