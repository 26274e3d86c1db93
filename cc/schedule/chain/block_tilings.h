// The ways to cut a chain for kernels/attention/blocks.cl.

#ifndef TF_OPENCL_CC_SCHEDULE_CHAIN_BLOCK_TILINGS_H_
#define TF_OPENCL_CC_SCHEDULE_CHAIN_BLOCK_TILINGS_H_

#include <vector>

#include "cc/schedule/chain/tiling.h"

namespace tf_opencl::compiler {

// Those for which the family's cores have room, the one that moves the least data first.
std::vector<ChainTiling> BlockTilings(const Form& form, const ir::ChainNode& chain,
                                      const Family& family);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_SCHEDULE_CHAIN_BLOCK_TILINGS_H_
