// Turns scores into formulas: expressions of one query and one key, for a chain to compute.

#ifndef TF_OPENCL_CC_PASSES_ATTENTION_FORMULA_H_
#define TF_OPENCL_CC_PASSES_ATTENTION_FORMULA_H_

#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cc/passes/attention/scores.h"

namespace tf_opencl::compiler {

// Formulas are all the same way round, and stay in float32 where the scores were rounded to
// `stored`, the type of the matrices. Products stand in them as they are.
class Formulas {
 public:
  // `softmax` is what the softmax becomes.
  Formulas(const Scores& scores, ir::DType stored, const ir::Node* softmax)
      : scores_(scores), stored_(stored), made_{{scores.softmax, softmax}} {}

  const ir::Node* Of(const ir::Node* node);

 private:
  const Scores& scores_;
  ir::DType stored_;
  std::unordered_map<const ir::Node*, const ir::Node*> made_;
};

// Whether a product of the scores goes into the formula.
bool Varies(const ir::Node* formula, const Scores& scores);
// Whether the formula is zero wherever `factor` is, if all else in it is finite.
bool VanishesWith(const ir::Node* formula, const ir::Node* factor);

// What a formula multiplies together, in a fixed order. Masks and divisors count as factors.
enum class Role { kFactor, kDivisor, kKeepsIfTrue, kKeepsIfFalse };
using Factors = std::vector<std::pair<const ir::Node*, Role>>;
// The other factors of a formula that is proportional to each of `variables`. Nothing if it is
// not, or if it depends on the scores in another way.
std::optional<Factors> Cofactors(const ir::Node* formula, const ir::Nodes& variables,
                                 const Scores& scores);

// What formulas take from outside.
struct Ingredients {
  ir::Nodes scores;  // The products, and the softmax if it was left as it is.
  ir::Nodes stored;  // All else that is worth storing.
  int cost = 0;      // The nodes in between.
};
Ingredients IngredientsOf(const ir::Nodes& formulas, const Scores& scores);

}  // namespace tf_opencl::compiler

#endif  // TF_OPENCL_CC_PASSES_ATTENTION_FORMULA_H_
