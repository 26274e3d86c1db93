// Which tiling a product gets: the tuner's, if it has measured this one, else the best estimate.

#ifndef TF_OPENCL_CC_COMPILER_PRODUCT_CHOICE_H_
#define TF_OPENCL_CC_COMPILER_PRODUCT_CHOICE_H_

#include <map>
#include <string>
#include <vector>

#include "cc/compiler/product/tiling.h"
#include "cc/compiler/target.h"

namespace tf_opencl::compiler {

// The form for whatever matrix units don't take.
Form PlainForm(const Target& target);

// Every tiling that is worth measuring on the target, the most promising first.
std::vector<Tiling> RankTilings(const Problem& problem, const Target& target);

// Before k has been split, this decides how to. Afterwards it keeps to problem.sizes.parts.
Tiling ChooseTiling(const Problem& problem, const Target& target, bool may_split);

// From Problem::Key to Tiling::Name. A name that is none of the problem's tilings is ignored, so
// no table can make a product go wrong. Applies to plans that are compiled from now on.
using TuningTable = std::map<std::string, std::string>;
void SetTuningTable(const runtime::Device& device, TuningTable table);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_COMPILER_PRODUCT_CHOICE_H_
