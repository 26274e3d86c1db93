#include "cc/passes/pipeline.h"

#include "cc/ir/verify.h"
#include "cc/passes/passes.h"

namespace tf_opencl::compiler {

const std::vector<Pass>& Pipeline() {
  static const auto& passes = *new std::vector<Pass>{
      {"distribute_loops", DistributeLoops},
      {"prune_loops", PruneLoops},
      {"place_loops", PlaceLoops},
      {"select_overwrites", SelectOverwrites},
      {"choose_convolutions", ChooseConvolutions},
      {"fuse_attention", FuseAttention},
      {"merge_products", MergeProducts},
      {"merge_sums", MergeSums},
      {"turn_scores", TurnScores},
      {"split_heads", SplitHeads},
      {"stream_products", StreamProducts},
      {"pad_products", PadProducts},
      {"batch_products", BatchProducts},
      {"split_products", SplitProducts},
      {"sum_in_epilogues", SumInEpilogues},
      {"split_reductions", SplitReductions},
      {"separate_pieces", SeparatePieces},
  };
  return passes;
}

ir::Computation RunPasses(ir::Computation computation, const Target& target,
                          const Observer& observer) {
  const auto show = [&](std::string_view stage) {
    if (!observer) return;
    observer(stage, computation);
    ir::Verify(computation);
  };
  show("recording");
  for (const Pass& pass : Pipeline()) {
    computation.SetRoots(pass.run(computation.Roots(), target));
    show(pass.name);
  }
  return computation;
}

}  // namespace tf_opencl::compiler
