#include "cc/codegen/wgmma.h"

#include "cc/base/replace.h"
#include "cc/base/strings.h"

namespace tf_opencl::compiler {
namespace {

// "%first, ..., %(first + count - 1)".
std::string OperandNames(int first, int count) {
  std::vector<std::string> names;
  for (int i = first; i < first + count; ++i) names.push_back(StrCat("%", i));
  return StrJoin(names, ", ");
}

}  // namespace

void OfferWgmma(SkeletonWriter& skeleton, const std::string& name, const MatrixUnit& unit,
                ir::DType dtype, int columns, WgmmaOperands operands) {
  const int sums = columns / 2;
  std::vector<std::string> outputs;
  for (int i = 0; i < sums; ++i) outputs.push_back(StrCat("\"+f\"(sums[", i, "])"));
  std::string left = OperandNames(sums + 1, 1), left_inputs = "\"l\"(left)", transposes;
  if (operands.left_in_registers) {
    left = StrCat("{", OperandNames(sums + 1, 4), "}");
    left_inputs = R"("r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w))";
  }
  if (ir::IsHalf(dtype)) {
    if (!operands.left_in_registers) transposes = operands.left_along_k ? ", 0" : ", 1";
    transposes += operands.right_along_k ? ", 0" : ", 1";
  }
  skeleton.Offer(
      name + "(sums, left, right, adds)",
      StrCat("__asm__ volatile(HIDDEN \"",
             ReplaceAll(unit.instructions.at(dtype), "#", StrCat(columns)), " {",
             OperandNames(0, sums), "}, ", left, ", %", sums, ", \" #adds \", 1, 1", transposes,
             ";\" : ", StrJoin(outputs, ", "), " : \"l\"(right), ", left_inputs, ")"));
}

}  // namespace tf_opencl::compiler
