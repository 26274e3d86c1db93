#include "cc/compiler/codegen/kernel_code.h"

#include "cc/base/strings.h"
#include "cc/compiler/kernel_sources.h"

namespace tf_opencl::compiler {

runtime::ProgramSource DirectProgram(const KernelCode& code) {
  runtime::ProgramSource program = code.body;
  StrAppend(program.text, "\n#define ADDRESS(i) (s##i + p.wide[i])\n",
            "__kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void ENTRY(");
  for (size_t i = 0; i < code.tensors.size(); ++i) {
    StrAppend(program.text, "__global char* s", i, ", ");
  }
  program.text += "const Params p) {\n  DECLARE_SHARED\n  CALL_BODY(get_group_id(0));\n}\n";
  return program;
}

runtime::ProgramSource BatchProgram(const KernelCode& code) {
  runtime::ProgramSource program = code.body;
  StrAppend(program.text, "\n", KernelSource("batch.cl"));
  return program;
}

}  // namespace tf_opencl::compiler
