#include "cc/codegen/kernel_code.h"

#include "cc/base/strings.h"
#include "cc/codegen/kernel_sources.h"
#include "cc/codegen/statement.h"

namespace tf_opencl::compiler {

ProgramSource DirectProgram(const KernelCode& code, bool has_common_slabs) {
  ProgramSource program = code.body;
  std::string slabs;
  for (size_t i = 0; i < code.tensors.size(); ++i) StrAppend(slabs, "__global char* s", i, ", ");
  if (has_common_slabs) slabs += "__global char* common1, __global char* common2, ";
  program.text += Render({Macro{"SLAB_PARAMETERS", slabs},
                          Macro{"HAS_COMMON_SLABS", has_common_slabs ? "1" : "0"},
                          Source{KernelSource("direct.cl")}});
  return program;
}

ProgramSource BatchProgram(const KernelCode& code) {
  ProgramSource program = code.body;
  program.text += Render({Source{KernelSource("batch.cl")}});
  return program;
}

}  // namespace tf_opencl::compiler
