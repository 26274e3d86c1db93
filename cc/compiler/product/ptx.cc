#include "cc/compiler/product/ptx.h"

#include "cc/base/strings.h"

namespace tf_opencl::compiler {
namespace {

constexpr char kHidden[] = "//sm_90a: ";
constexpr char kExit[] = "exit; //until edited";

// "%first, ..., %(first + count - 1)".
std::string OperandNames(int first, int count) {
  std::vector<std::string> names;
  for (int i = first; i < first + count; ++i) names.push_back(StrCat("%", i));
  return StrJoin(names, ", ");
}

// A macro for one wgmma. Its left operand is spelled `left`, and made of `left_inputs`.
std::string WgmmaMacro(const std::string& name, const std::string& instruction, int sums,
                       const std::string& left, const std::string& left_inputs,
                       const std::string& modes) {
  std::vector<std::string> outputs;
  for (int i = 0; i < sums; ++i) outputs.push_back(StrCat("\"+f\"(sums[", i, "])"));
  return StrCat("#define ", name, "(sums, left, right) __asm__ volatile(HIDDEN \"", instruction,
                " {", OperandNames(0, sums), "}, ", left, ", %", sums, ", 1, 1, 1", modes,
                ";\" : ", StrJoin(outputs, ", "), " : \"l\"(right), ", left_inputs, ")\n");
}

}  // namespace

std::string InstructionMacros(const Tiling& tiling, ir::DType dtype, Access left, Access right) {
  const char* type = dtype == ir::DType::kFloat16 ? ".f16" : ir::IsHalf(dtype) ? ".bf16" : ".tf32";
  const int step_k = tiling.tile_k / 4;
  const std::string exit = StrCat("#define EXIT_UNTIL_EDITED \"", kExit, "\"\n");
  if (tiling.form == Form::kMma) {
    return StrCat(exit, "#define INSTRUCTION \"mma.sync.aligned.m16n8k", step_k, ".row.col.f32",
                  type, type, ".f32\"\n");
  }
  const std::string instruction =
      StrCat("wgmma.mma_async.sync.aligned.m64n", tiling.part_n, "k", step_k, ".f32", type, type);
  const int sums = tiling.part_n / 2;
  const std::string transposes =
      ir::IsHalf(dtype) ? StrCat(left.along_k ? ", 0" : ", 1", right.along_k ? ", 0" : ", 1") : "";
  return StrCat(exit, "#define HIDDEN \"", kHidden, "\"\n",
                WgmmaMacro("MULTIPLY_DESCRIBED", instruction, sums, OperandNames(sums + 1, 1),
                           "\"l\"(left)", transposes),
                WgmmaMacro("MULTIPLY_REGISTERS", instruction, sums,
                           StrCat("{", OperandNames(sums + 1, 4), "}"),
                           R"("r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w))", ""));
}

runtime::BinaryEdit TargetEdit(Form form) {
  if (form == Form::kWgmma) return {".target sm_90,", ".target sm_90a,"};
  return {".target sm_", ".target sm_"};
}

std::vector<runtime::BinaryEdit> BinaryEdits(const Tiling& tiling) {
  // OpenCL has no way to ask that a number of work-groups fit into the registers together.
  std::vector<runtime::BinaryEdit> edits = {
      TargetEdit(tiling.form),
      {kExit, ""},
      {".reqntid", StrCat(".minnctapersm ", tiling.resident, "\n.reqntid")}};
  if (tiling.form == Form::kWgmma) edits.push_back({kHidden, ""});
  return edits;
}

}  // namespace tf_opencl::compiler
