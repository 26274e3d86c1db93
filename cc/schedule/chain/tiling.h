// The ways to cut a chain into tiles.

#ifndef TF_OPENCL_CC_SCHEDULE_CHAIN_TILING_H_
#define TF_OPENCL_CC_SCHEDULE_CHAIN_TILING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "cc/ir/node.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// kernels/attention/chain.cl explains the sizes.
struct ChainTiling {
  // Such as "chain wgmma 64x64", or with the rows and the team, "chain mfma 64x32 1/4 kept".
  std::string Name() const;
  int GroupSize() const;

  const Form* form;
  int own, passing;
  int item_rows;
  int team;
  int depth;               // PaddedDepth, or more.
  bool keeps_own = false;  // In registers, in a form that has the choice.
  int64_t local_bytes = 0;
  int resident = 1;  // How many work-groups should fit on a core at once.
};

// The depth to which all matrices are filled up.
int PaddedDepth(const ir::ChainNode& chain);
// The distinct matrices along the passing axis.
ir::Values PassingMatrices(const ir::ChainNode& chain);

// Nothing if the chain is too large for the device.
std::optional<ChainTiling> ChooseTiling(const ir::ChainNode& chain, const Target& target);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_CHAIN_TILING_H_
