// A loop whose steps the host repeats. Its body is a program of its own.

#ifndef TF_OPENCL_CC_COMPILER_REPETITION_H_
#define TF_OPENCL_CC_COMPILER_REPETITION_H_

#include <memory>

#include "cc/compiler/program.h"
#include "cc/passes/pipeline.h"
#include "cc/schedule/group.h"

namespace tf_opencl::compiler {

bool IsRepeated(const Group& group);

// Also lists the tensors in `code`, which has no source.
std::shared_ptr<const Repetition> CompileRepetition(const FusedGraph& graph, const Group& group,
                                                    const Target& target, const Observer& observer,
                                                    KernelCode& code);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_REPETITION_H_
