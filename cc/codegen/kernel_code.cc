#include "cc/codegen/kernel_code.h"

#include "cc/base/strings.h"
#include "cc/codegen/kernel_sources.h"
#include "cc/codegen/statement.h"

namespace tf_opencl::compiler {

ProgramSource DirectProgram(const KernelCode& code) {
  ProgramSource program = code.body;
  std::string slabs;
  for (size_t i = 0; i < code.tensors.size(); ++i) StrAppend(slabs, "__global char* s", i, ", ");
  program.text += Render({Macro{"SLAB_PARAMETERS", slabs}, Source{KernelSource("direct.cl")}});
  return program;
}

ProgramSource BatchProgram(const KernelCode& code) {
  ProgramSource program = code.body;
  program.text += Render({Source{KernelSource("batch.cl")}});
  return program;
}

}  // namespace tf_opencl::compiler
