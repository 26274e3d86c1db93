#include "cc/codegen/locator.h"

#include <array>
#include <vector>

#include "cc/base/strings.h"
#include "cc/codegen/expression_writer.h"

namespace tf_opencl::compiler {
namespace {

// What an expression depends on, as bits. The batch counts with the row.
enum Axes { kRow = 1, kK = 2, kBoth = kRow | kK };

int AxesOf(const IndexSpace& space, const Index& index) {
  int axes = 0;
  for (const Index::Term& term : index.terms) {
    const IndexSpace::Atom& atom = space.atom(term.atom);
    const bool is_variable = atom.kind == IndexSpace::Atom::Kind::kVariable;
    axes |= !is_variable ? AxesOf(space, atom.numerator) : atom.name == "k" ? kK : kRow;
  }
  return axes;
}

// A position, divided among the two terms and the function that combines them.
class Separation {
 public:
  struct Term {
    std::vector<Index> sums;  // What it adds to the offset, then to each bound on both axes.
    Position bounds{0};       // Those on this axis alone.
  };

  Separation(IndexSpace& space, const Position& position) : space_(space) {
    combined_.never = position.never;
    combined_.index = Separate(position.index);
    for (Bound bound : position.bounds) {
      const int axes = AxesOf(space, bound.index);
      if (axes == kBoth) bound.index = Separate(bound.index);
      (axes == kBoth ? combined_ : terms_[axes == kK].bounds).bounds.push_back(bound);
    }
  }

  const Term& term(Axes axis) const { return terms_[axis == kK]; }
  // Made of the terms' sums, and of whatever could not be separated.
  const Position& combined() const { return combined_; }
  bool is_complete() const { return is_complete_; }

 private:
  Index Separate(const Index& index) {
    const std::string sum = StrCat(".sums[", terms_[0].sums.size(), "]");
    Index rest = space_.Variable("of_row" + sum, 2) + space_.Variable("of_k" + sum, 2);
    terms_[0].sums.push_back(index.constant);
    terms_[1].sums.push_back(0);
    for (const Index::Term& term : index.terms) {
      Index single;
      single.terms.push_back(term);
      const int axes = AxesOf(space_, single);
      Index& home = axes == kBoth ? rest : terms_[axes == kK].sums.back();
      home = home + single;
      is_complete_ &= axes != kBoth;
    }
    return rest;
  }

  IndexSpace& space_;
  std::array<Term, 2> terms_;
  Position combined_{0};
  bool is_complete_ = true;
};

// Writes the rest of a function whose parameter `at` counts elements. `name` counts vectors.
void WriteTerm(KernelWriter& kernel, ExpressionWriter& writer, const Separation::Term& term,
               const Type& type, const std::string& name, int step, int64_t size) {
  writer.Add(Definition{{kIndex, name}, StrCat("(uidx)at / ", step)});
  const std::string inside = writer.Let(kBool, StrCat("at < ", kernel.Size(size)));
  std::vector<std::string> sums;
  for (const Index& sum : term.sums) sums.push_back(writer.Spell(sum));
  const std::string valid = writer.Guard(term.bounds, inside);
  // Mesa keeps an array in memory if braces fill it.
  writer.Add(Definition{{type, "term"}, "", /*is_mutable=*/true});
  for (size_t i = 0; i < sums.size(); ++i)
    writer.Add(Assignment{StrCat("term.sums[", i, "]"), sums[i]});
  writer.Add(Assignment{"term.at", name});
  writer.Add(Assignment{"term.valid", valid});
  writer.Add(Return{"term"});
  writer.Close();
}

// The pieces of a stack each pretend to lie at their place in the whole.
Statements ReturnData(KernelWriter& kernel, const ir::Node* source) {
  if (kernel.IsForeign(source)) return {Return{kernel.Tensor(source)}};
  const ir::Nodes& pieces = source->operands;
  std::string choice;
  for (size_t i = 0; i + 1 < pieces.size(); ++i)
    StrAppend(choice, "batch == ", i, " ? ", kernel.Tensor(pieces[i]), " : ");
  return {Return{StrCat("(", choice, kernel.Tensor(pieces.back()), ") - batch * ",
                        kernel.Size(pieces[0]->size))}};
}

}  // namespace

void DeclareLocator(KernelWriter& kernel, const ProductOperand& operand, Access access,
                    const std::string& suffix) {
  const ir::ProductNode& product = operand.product();
  const int k_step = access.along_k ? access.width : 1, row_step = access.width / k_step;
  ExpressionWriter writer(kernel, access.width);
  IndexSpace& space = writer.space();
  const Index batch = space.Variable("batch", product.batch);
  const Index row = space.Variable("row", operand.rows() / row_step) * row_step;
  const Index k = space.Variable("k", product.k / k_step) * k_step;
  const Separation separation(space, operand.Locate(space, batch, row, k));
  const size_t sums = separation.term(kK).sums.size();
  const Type type{"Term" + suffix};
  const Variable at{kIndex, "at"}, of_batch{kIndex, "batch"};

  writer.Add(Record{type.name, {{kIndex, StrCat("sums[", sums, "]")}, at, {kBool, "valid"}}});
  writer.Open(Function{type, "row_term" + suffix, {of_batch, at}});
  WriteTerm(kernel, writer, separation.term(kRow), type, "row", row_step, operand.rows());
  writer.Open(Function{type, "k_term" + suffix, {at}});
  WriteTerm(kernel, writer, separation.term(kK), type, "k", k_step, product.k);

  const Variable offset{kIndex.Pointer(Type::Space::kPrivate), "offset"};
  writer.Open(
      Function{kBool, "locate" + suffix, {of_batch, {type, "of_row"}, {type, "of_k"}, offset}});
  writer.Add(Definition{{kIndex, "row"}, "of_row.at"});
  writer.Add(Definition{{kIndex, "k"}, "of_k.at"});
  writer.Add(Assignment{"*offset", writer.Spell(separation.combined().index)});
  const std::string valid = writer.Let(kBool, "of_row.valid & of_k.valid");
  writer.Add(Return{writer.Guard(separation.combined(), valid)});
  writer.Close();

  std::string follows = "first.valid == later.valid && first.sums[0] + distance == later.sums[0]";
  for (size_t i = 1; i < sums; ++i)
    StrAppend(follows, " && first.sums[", i, "] == later.sums[", i, "]");
  const std::vector<Variable> pair = {{type, "first"}, {type, "later"}, {kInt, "distance"}};
  writer.Add({Function{kBool, "follows" + suffix, pair, /*sees_kernel=*/false},
              {Return{separation.is_complete() ? follows : "false"}}});
  kernel.Declare(writer.Take());
  DeclareData(kernel, operand, suffix);
}

void DeclareData(KernelWriter& kernel, const ProductOperand& operand, const std::string& suffix) {
  const Type data =
      StorageType(operand.source()->dtype).Pointer(Type::Space::kGlobal, /*writes=*/false);
  kernel.Declare(Statement(Function{data, "data" + suffix, {{kIndex, "batch"}}},
                           ReturnData(kernel, operand.source())));
}

}  // namespace tf_opencl::compiler
