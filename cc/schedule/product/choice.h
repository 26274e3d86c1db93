// Which tiling a product gets: the tuner's, if it has measured this one, else the best estimate.

#ifndef TF_OPENCL_CC_SCHEDULE_PRODUCT_CHOICE_H_
#define TF_OPENCL_CC_SCHEDULE_PRODUCT_CHOICE_H_

#include <vector>

#include "cc/schedule/product/tiling.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// Every tiling that is worth measuring on the target, the most promising first.
std::vector<Tiling> RankTilings(const Problem& problem, const Target& target);

// Before k has been split, this decides how to. Afterwards it keeps to problem.sizes.parts.
Tiling ChooseTiling(Problem problem, const Target& target, bool may_split);

// The height of the tiles that the product would get if its epilogue summed down the columns. Zero
// if that would cost it its best form, or no such tile divides the rows.
int RowsOfColumnSums(Problem problem, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_PRODUCT_CHOICE_H_
