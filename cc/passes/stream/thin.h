// Which products can be a stream, or a stage of one.

#ifndef TF_OPENCL_CC_PASSES_STREAM_THIN_H_
#define TF_OPENCL_CC_PASSES_STREAM_THIN_H_

#include <functional>
#include <vector>

#include "cc/passes/stream/lineage.h"
#include "cc/target/target.h"

namespace tf_opencl::compiler {

// Up to the first, reading the weights takes longer than multiplying. Up to the second, matrix
// units are quicker, but only if the weights needn't be converted for them.
constexpr int64_t kFewRows = 4, kMostRows = 16;

bool IsThin(const ir::Node* node);

// Makes the substitutions that `find` returns, if the roots can have streams at all.
using FindSubstitutions =
    std::function<ir::Substitutions(const ir::Users&, const std::vector<Lineage>&)>;
ir::Nodes SubstituteForStreams(const ir::Nodes& roots, const Target& target,
                               const FindSubstitutions& find);

// Whether `scores` has the shape of the rows of `product`, and is small enough to be its stage.
bool FitsAsScores(const ir::Node* scores, const ir::Node* product);
// Such a product, whose results a softmax or the like turns into those rows; or null.
const ir::Node* ScoresBefore(const ir::Node* product, const std::vector<Lineage>& lineages);

// The products that can be stages of `product`'s stream: its scores, or a whole attention.
ir::Nodes EarlierProducts(const ir::Node* product, const std::vector<Lineage>& lineages);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_STREAM_THIN_H_
