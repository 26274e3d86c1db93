#include "cc/codegen/kernel_code.h"

#include <algorithm>

#include "cc/base/strings.h"
#include "cc/codegen/kernel_sources.h"
#include "cc/codegen/statement.h"
#include "cc/ir/element.h"

namespace tf_opencl::compiler {
namespace {

void DefineBundle(const std::vector<const KernelCode*>& jobs, Statements& statements) {
  const KernelCode& first = *jobs[0];
  std::string takes, fixes;
  for (size_t at = first.words_at, word = 0; at < first.params.size(); at += 4, ++word) {
    const auto is_here = [&](const KernelCode::HostScalar& scalar) {
      return scalar.position == static_cast<int>(at);
    };
    const auto may_differ = [&](const KernelCode* job) {
      return job->params.compare(at, 4, first.params, at, 4) != 0 ||
             std::any_of(job->host_scalars.begin(), job->host_scalars.end(), is_here);
    };
    if (std::any_of(jobs.begin(), jobs.end(), may_differ)) {
      StrAppend(takes, "TAKE_WORD(", word, ") ");
    } else if (std::count(first.sizes_to_fix.begin(), first.sizes_to_fix.end(), word)) {
      const int64_t size = ir::DecodeInt(&first.params[at], ir::DType::kUint32);
      StrAppend(fixes, "p.word[", word, "] = ", size, "u; ");
    }
  }
  statements.insert(statements.end(), {Macro{"JOBS", StrCat(jobs.size())},
                                       Macro{"TAKE_WORDS", takes}, Macro{"FIX_SIZES", fixes}});
}

}  // namespace

ProgramSource DirectProgram(const std::vector<const KernelCode*>& jobs, int common_slabs) {
  const KernelCode& code = *jobs[0];
  ProgramSource program = code.body;
  std::string slabs;
  for (size_t i = 0; i < code.tensors.size(); ++i) StrAppend(slabs, "__global char* s", i, ", ");
  for (int i = 1; i <= common_slabs; ++i) StrAppend(slabs, "__global char* common", i, ", ");
  Statements all = {Macro{"SLAB_PARAMETERS", slabs}, Macro{"COMMON_SLABS", StrCat(common_slabs)},
                    Source{KernelSource("slabs.cl")}};
  if (jobs.size() > 1) DefineBundle(jobs, all);
  all.push_back(Source{KernelSource(jobs.size() > 1 ? "bundle.cl" : "direct.cl")});
  program.text += Render(all);
  return program;
}

ProgramSource BatchProgram(const KernelCode& code) {
  ProgramSource program = code.body;
  program.text += Render({Source{KernelSource("batch.cl")}});
  return program;
}

}  // namespace tf_opencl::compiler
