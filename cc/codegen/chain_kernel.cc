// Fills the skeleton of kernels/attention/chain.cl, which describes the functions written here.

#include <algorithm>
#include <string>
#include <vector>

#include "cc/base/arithmetic.h"
#include "cc/base/error.h"
#include "cc/base/strings.h"
#include "cc/codegen/expression_writer.h"
#include "cc/codegen/kernels.h"
#include "cc/codegen/skeleton.h"
#include "cc/codegen/spelling.h"
#include "cc/codegen/wgmma.h"
#include "cc/ir/graph.h"
#include "cc/schedule/chain/matrix.h"
#include "cc/schedule/chain/tiling.h"

namespace tf_opencl::compiler {
namespace {

using ir::Node;

// Ends a function with the element of `choices` that its parameter `which` names.
void ReturnChoice(ExpressionWriter& writer, const std::vector<std::string>& choices) {
  for (size_t i = 0; i < choices.size(); ++i) {
    writer.Add(OnlyIf(i + 1 < choices.size() ? StrCat("which == ", i) : "", Return{choices[i]}));
  }
  writer.Close();
}

void DeclareMatrices(KernelWriter& kernel, const std::string& name, const ir::Values& matrices) {
  ExpressionWriter writer(kernel, 1);
  writer.Open(Function{{"Matrix"}, name, {{kIndex, "batch"}, {kInt, "which"}}});
  std::vector<std::string> choices;
  for (const ir::Value& matrix : matrices) {
    const Node* source = kernel.Resolve(SourceOf(matrix));
    Ensure(kernel.graph().IsAligned(source), "a matrix of attention is not aligned");
    const MatrixLayout layout = *LayoutOf(matrix, writer.space());
    const std::string data = kernel.Tensor(source), start = writer.Spell(layout.start);
    const std::string stride = kernel.Size(layout.stride);
    choices.push_back(StrCat("(Matrix){", data, " + ", start, ", ", stride, ", ",
                             kernel.Size(matrix.dim(2)), "}"));
  }
  ReturnChoice(writer, choices);
  kernel.Declare(writer.Take());
}

void DeclareNumbers(KernelWriter& kernel, const std::string& name,
                    const std::vector<std::string>& numbers) {
  ExpressionWriter writer(kernel, 1);
  writer.Open(Function{kInt, name, {{kInt, "which"}}, /*sees_kernel=*/false});
  ReturnChoice(writer, numbers);
  kernel.Declare(writer.Take());
}

void DeclareOperands(KernelWriter& kernel, const ir::ChainNode& chain) {
  const ir::Values passing = PassingMatrices(chain);
  const auto number = [&](const ir::Value& matrix) {
    const auto same = [&](const ir::Value& other) { return AreSame(matrix, other); };
    return StrCat(std::find_if(passing.begin(), passing.end(), same) - passing.begin());
  };
  ir::Values own;
  std::vector<std::string> of_inner, of_outer;
  for (const auto& inner : chain.inner) {
    own.push_back(inner.own);
    of_inner.push_back(number(inner.passing));
  }
  for (const auto& outer : chain.outer) of_outer.push_back(number(outer.passing));
  DeclareMatrices(kernel, "own_matrix", own);
  DeclareMatrices(kernel, "passing_matrix", passing);
  DeclareNumbers(kernel, "passing_of_inner", of_inner);
  DeclareNumbers(kernel, "passing_of_outer", of_outer);
}

// A function from `given` to `formulas`, for a pair of neighbours along the passing axis.
void DeclareFormulas(KernelWriter& kernel, const ir::ChainNode& chain, const std::string& name,
                     const ir::Nodes& given, const ir::Nodes& formulas) {
  const bool comes_in_pairs = chain.passing_size() % 2 == 0;
  ExpressionWriter writer(kernel, comes_in_pairs ? 2 : 1);
  IndexSpace& space = writer.space();
  writer.Open(Function{kVoid,
                       name,
                       {{kIndex, "batch"},
                        {kIndex, "own"},
                        {kIndex, "pair"},
                        {kFloat.Pointer(Type::Space::kPrivate, /*writes=*/false), "given"},
                        {Type{"uint"}.Pointer(Type::Space::kPrivate, /*writes=*/false), "bits"},
                        {kFloat.Pointer(Type::Space::kPrivate), "results"}}});
  const Index batch = space.Variable("batch", chain.batch);
  const Index own = space.Variable("own", chain.own_size());
  for (int lane : {0, 1}) {
    // Where the axis ends inside a pair, its last position is used twice.
    const Index passing =
        comes_in_pairs
            ? space.Variable("pair", chain.passing_size() / 2) * 2 + lane
            : space.Variable(
                  writer.Let(kIndex, StrCat("min(2 * pair + ", lane, ", PASSING_SIZE - 1)")),
                  chain.passing_size());
    const Index query = chain.owns_keys ? passing : own, key = chain.owns_keys ? own : passing;
    const Index index = (batch * chain.queries + query) * chain.keys + key;
    for (size_t i = 0; i < given.size(); ++i) {
      writer.DefineOnly(given[i], StrCat("given[", i, " * SCORES + ", lane, "]"));
    }
    for (size_t i = 0; i < chain.masks.size(); ++i) {
      writer.DefineOnly(chain.masks[i].truth, StrCat("((bits[", i, "] & ", 1 << lane, ") != 0)"));
    }
    for (size_t i = 0; i < formulas.size(); ++i) {
      writer.Add(Assignment{StrCat("results[", i, " * SCORES + ", lane, "]"),
                            writer.Element(formulas[i], index)});
    }
  }
  writer.Close();
  kernel.Declare(writer.Take());
}

void DeclareWeights(KernelWriter& kernel, const ir::ChainNode& chain) {
  ir::Nodes scores, weights;
  for (const auto& inner : chain.inner) scores.push_back(inner.scores);
  for (const auto& outer : chain.outer) weights.push_back(outer.weights);
  if (chain.softmax) DeclareFormulas(kernel, chain, "compute_logits", scores, {chain.logits});
  DeclareFormulas(kernel, chain, "compute_weights",
                  chain.softmax ? ir::Nodes{chain.softmax} : scores, weights);
}

// A function that gives an element of one of the `tables`, which are [batch, rows, columns].
void DeclareTables(KernelWriter& kernel, const std::string& name, const Type& type,
                   const ir::Nodes& tables, const ir::Dims& shape) {
  ExpressionWriter writer(kernel, 1);
  IndexSpace& space = writer.space();
  writer.Open(Function{
      type, name, {{kIndex, "batch"}, {kIndex, "row"}, {kIndex, "column"}, {kInt, "which"}}});
  const Index batch = space.Variable("batch", shape[0]);
  const Index row = batch * shape[1] + space.Variable("row", shape[1]);
  const Index index = row * shape[2] + space.Variable("column", shape[2]);
  std::vector<std::string> choices;
  for (const Node* table : tables) choices.push_back(writer.Element(table, index));
  ReturnChoice(writer, choices.empty() ? std::vector<std::string>{"0"} : choices);
  kernel.Declare(writer.Take());
}

void DeclareMasks(KernelWriter& kernel, SkeletonWriter& skeleton, const ir::ChainNode& chain) {
  ir::Nodes words;
  int shared = 0;
  for (const auto& mask : chain.masks) {
    shared |= (ir::UnderViews(mask.words)->size < mask.words->size) << words.size();
    words.push_back(mask.words);
  }
  skeleton.Offer("SHARED_MASKS", chain.reach ? shared : 0);
  DeclareTables(kernel, "mask_word", {"uint"}, words,
                {chain.batch, chain.own_size(), CeilDiv(chain.passing_size(), 32)});
  DeclareTables(kernel, "reach", kInt, chain.reach ? ir::Nodes{chain.reach} : ir::Nodes{},
                {chain.batch, CeilDiv(chain.own_size(), ir::ChainNode::kBlock), 2});
  skeleton.Offer("MASKS", words.size());
  skeleton.Offer("HAS_REACH", chain.reach ? 1 : 0);
  skeleton.Offer("REACH_BLOCK", ir::ChainNode::kBlock);
  skeleton.Offer("OWNS_KEYS", int{chain.owns_keys});

  // So many matrices that all cores have work, and so few that they stay in the cache.
  constexpr int64_t kBandBytes = 16 << 20;
  int64_t bytes = 0;
  for (const ir::Value& matrix : PassingMatrices(chain))
    bytes += matrix.node()->bytes() / chain.batch;
  int64_t band = chain.reach ? std::clamp<int64_t>(kBandBytes / bytes, 1, chain.batch) : 1;
  while (chain.batch % band != 0) --band;
  skeleton.OfferDivisor("BAND_MATRICES", band);
}

void DeclareStores(KernelWriter& kernel, SkeletonWriter& skeleton, const ir::ChainNode& chain) {
  std::vector<std::string> tensors;
  for (int i = 0; i < chain.num_results(); ++i) {
    tensors.push_back(kernel.Tensor(ir::ResultOf(kernel.group().head, i), /*written=*/true));
  }
  skeleton.Offer("LARGEST", chain.softmax ? tensors[1] : "");
  skeleton.Offer("LOG_TOTAL", chain.softmax ? tensors[2] : "");
  Statements stores;
  for (size_t i = 0; i < chain.outer.size(); ++i) {
    const ir::DType dtype = chain.outer[i].dtype;
    const std::string depth = kernel.Size(chain.outer[i].passing.dim(2));
    const Type pair = StorageType(dtype).Vector(2);
    stores.push_back(OnlyIf(StrCat("which == ", i, " && column < ", depth),
                            Assignment{Dereference(pair.Pointer(Type::Space::kGlobal), tensors[i],
                                                   StrCat("row * ", depth, " + column")),
                                       StrCat("(", pair, ")(", ToStorage("x", dtype), ", ",
                                              ToStorage("y", dtype), ")")}));
  }
  const std::vector<Variable> parameters = {
      {kInt, "which"}, {kIndex, "row"}, {kIndex, "column"}, {kFloat, "x"}, {kFloat, "y"}};
  kernel.Declare(Statement(Function{kVoid, "store_pair", parameters}, std::move(stores)));
}

void OfferSizes(KernelWriter& kernel, SkeletonWriter& skeleton, const ir::ChainNode& chain,
                const ChainTiling& tiling) {
  skeleton.Offer("TILE_M", tiling.own);
  skeleton.Offer("TILE_N", tiling.passing);
  skeleton.Offer("ITEM_ROWS", tiling.item_rows);
  skeleton.Offer("TEAM", tiling.team);
  skeleton.Offer("DEPTH", tiling.depth);
  skeleton.Offer("KEEPS_OWN", int{tiling.keeps_own});
  skeleton.Offer("INNER", chain.inner.size());
  skeleton.Offer("OUTER", chain.outer.size());
  skeleton.Offer("PASSING_MATRICES", PassingMatrices(chain).size());
  skeleton.Offer("HAS_SOFTMAX", chain.softmax ? 1 : 0);
  skeleton.Offer("IS_RAGGED", chain.passing_size() % tiling.passing ? 1 : 0);
  skeleton.Offer("OWN_SIZE", kernel.Size(chain.own_size()));
  skeleton.Offer("PASSING_SIZE", kernel.Size(chain.passing_size()));
  skeleton.OfferDivisor("OWN_TILES", CeilDiv(chain.own_size(), tiling.own));
}

void OfferUnit(SkeletonWriter& skeleton, const ChainTiling& tiling, ir::DType dtype) {
  const MatrixUnit& unit = *tiling.form->unit;
  const int line = unit.line_bytes / ir::SizeOf(dtype);
  skeleton.OfferUnit(unit, dtype);
  skeleton.Offer("TILE_K", line);
  // The work-items of a team have the same rows.
  skeleton.Offer("SUBTILE_M", tiling.own * unit.lanes / tiling.GroupSize());
  skeleton.Offer("SUBTILE_N", tiling.passing);
  skeleton.Offer("IS_FLOAT16", int{dtype == ir::DType::kFloat16});
  if (!unit.reads_local_memory) return;
  OfferWgmma(skeleton, "MULTIPLY_OWN", unit, dtype, tiling.passing, {false, true, true});
  OfferWgmma(skeleton, "MULTIPLY_WEIGHTS", unit, dtype, line, {true, true, false});
}

}  // namespace

KernelCode WriteChainKernel(KernelWriter& kernel) {
  const ir::ChainNode& chain = *kernel.group().HeadAs<ir::ChainNode>();
  const ChainTiling tiling = *ChooseTiling(chain, kernel.target());
  const Form& form = *tiling.form;
  const ir::DType dtype = chain.outer[0].passing.dtype();
  SkeletonWriter skeleton(kernel);
  skeleton.Offer("STORED", StorageType(dtype));
  skeleton.Offer("WIDEN(x)", FromStorage("(x)", dtype));
  skeleton.Offer("NARROW(x)", ToStorage("(x)", dtype));
  OfferSizes(kernel, skeleton, chain, tiling);
  if (form.unit) OfferUnit(skeleton, tiling, dtype);

  skeleton.Include("attention/tile");
  DeclareOperands(kernel, chain);
  skeleton.IncludeLayout(form, tiling.local_bytes);
  skeleton.Include(form.chain);
  DeclareWeights(kernel, chain);
  DeclareMasks(kernel, skeleton, chain);
  DeclareStores(kernel, skeleton, chain);
  skeleton.Include("attention/chain");
  const Grid grid{chain.batch * CeilDiv(chain.own_size(), tiling.own), tiling.GroupSize(),
                  tiling.local_bytes, form.local_alignment};
  return skeleton.Finish("chain", "compute_chain", "group", form, grid, tiling.resident);
}

}  // namespace tf_opencl::compiler
