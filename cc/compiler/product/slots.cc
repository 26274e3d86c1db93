#include "cc/compiler/product/slots.h"

#include <array>
#include <vector>

#include "cc/base/strings.h"
#include "cc/compiler/codegen/expression_writer.h"
#include "cc/compiler/codegen/spelling.h"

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

// A position, divided among the two parts and the function that combines them.
class Separation {
 public:
  struct Part {
    std::vector<Index> sums;  // The offset's share, then that of each bound on both axes.
    Position bounds{0};       // Those on this axis alone.
  };

  Separation(IndexSpace& space, const Position& position) : space_(space) {
    combined_.never = position.never;
    combined_.index = Separate(position.index);
    for (Bound bound : position.bounds) {
      const int axes = AxesOf(space, bound.index);
      if (axes == kBoth) bound.index = Separate(bound.index);
      (axes == kBoth ? combined_ : parts_[axes == kK].bounds).bounds.push_back(bound);
    }
  }

  const Part& part(Axes axis) const { return parts_[axis == kK]; }
  // In terms of the parts' sums, and of whatever could not be separated.
  const Position& combined() const { return combined_; }
  bool is_complete() const { return is_complete_; }

 private:
  Index Separate(const Index& index) {
    const std::string sum = StrCat(".sums[", parts_[0].sums.size(), "]");
    Index rest = space_.Variable("of_row" + sum, 2) + space_.Variable("of_k" + sum, 2);
    parts_[0].sums.push_back(index.constant);
    parts_[1].sums.push_back(0);
    for (const Index::Term& term : index.terms) {
      Index single;
      single.terms.push_back(term);
      const int axes = AxesOf(space_, single);
      Index& home = axes == kBoth ? rest : parts_[axes == kK].sums.back();
      home = home + single;
      is_complete_ &= axes != kBoth;
    }
    return rest;
  }

  IndexSpace& space_;
  std::array<Part, 2> parts_;
  Position combined_{0};
  bool is_complete_ = true;
};

// Writes the rest of a function whose parameter `at` counts elements. `name` counts vectors.
void WritePart(KernelWriter& kernel, ExpressionWriter& writer, const Separation::Part& part,
               const std::string& type, const std::string& name, int step, int64_t size) {
  writer.Line(StrCat("const idx ", name, " = (uidx)at / ", step, ";"));
  const std::string inside = writer.Let("bool", StrCat("at < ", kernel.Size(size)));
  std::vector<std::string> sums;
  for (const Index& sum : part.sums) sums.push_back(writer.Spell(sum));
  const std::string valid = writer.Guard(part.bounds, inside);
  writer.Line(
      StrCat("const ", type, " part = {{", StrJoin(sums, ", "), "}, ", name, ", ", valid, "};"));
  writer.Line("return part;");
  writer.Close();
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
  const size_t sums = separation.part(kK).sums.size();
  const std::string type = "Part" + suffix;

  writer.Line(StrCat("typedef struct { idx sums[", sums, "], at; bool valid; } ", type, ";"));
  writer.Open(StrCat("INLINE ", type, " row_part", suffix, "(SLOT_PARAMETERS, idx batch, idx at)"));
  WritePart(kernel, writer, separation.part(kRow), type, "row", row_step, operand.rows());
  writer.Open(StrCat("INLINE ", type, " k_part", suffix, "(SLOT_PARAMETERS, idx at)"));
  WritePart(kernel, writer, separation.part(kK), type, "k", k_step, product.k);

  writer.Open(StrCat("INLINE bool locate", suffix, "(SLOT_PARAMETERS, idx batch, ", type,
                     " of_row, ", type, " of_k, idx* offset)"));
  writer.Line("const idx row = of_row.at, k = of_k.at;");
  writer.Line(StrCat("*offset = ", writer.Spell(separation.combined().index), ";"));
  const std::string valid = writer.Let("bool", "of_row.valid & of_k.valid");
  writer.Line(StrCat("return ", writer.Guard(separation.combined(), valid), ";"));
  writer.Close();

  std::string follows = "first.valid == later.valid && first.sums[0] + distance == later.sums[0]";
  for (size_t i = 1; i < sums; ++i)
    StrAppend(follows, " && first.sums[", i, "] == later.sums[", i, "]");
  writer.Line(StrCat("INLINE bool follows", suffix, "(", type, " first, ", type,
                     " later, int distance) { return ",
                     separation.is_complete() ? follows : "false", "; }"));
  writer.Line(StrCat("INLINE __global const STORED* data", suffix, "(SLOT_PARAMETERS) { return ",
                     kernel.Tensor(operand.source()), "; }"));
  kernel.Declare(writer.code());
}

void DeclareEpilogue(KernelWriter& kernel, StoreShape shape) {
  const Group& group = kernel.group();
  const ir::ProductNode& product = *group.HeadAs<ir::ProductNode>();
  ExpressionWriter writer(kernel, shape.width);
  IndexSpace& space = writer.space();
  writer.Open("INLINE void epilogue(SLOT_PARAMETERS, idx plane, idx m, idx n, const SUM* sums)");
  writer.Line(StrCat("const idx column = (uidx)n / ", shape.width, ";"));
  const Index start =
      space.Variable("plane", product.parts * product.batch) * (product.m * product.n) +
      space.Variable("column", product.n / shape.width) * shape.width;

  if (product.m == 1) shape.rows = 1;  // Else all rows would get the same index.

  // A row that doesn't exist reads what the last one does.
  std::vector<Index> rows;
  for (int row = 0; row < shape.rows; ++row) {
    const std::string m =
        row == 0 ? "m"
                 : writer.Let("idx", StrCat("min(m + ", row * shape.row_step, ", SIZE_M - 1)"));
    rows.push_back(start + space.Variable(m, product.m) * product.n);
    for (int lane = 0; lane < shape.width; ++lane) {
      writer.Define(group.head, rows.back() + lane,
                    writer.Let(RegisterTypeName(group.head->dtype),
                               StrCat("sums[", row * shape.width + lane, "]")));
    }
    for (const ir::Node* node : group.stored) {
      for (int lane = 0; lane < shape.width; ++lane) writer.Element(node, rows.back() + lane);
    }
  }
  for (int row = 0; row < shape.rows; ++row) {
    writer.Open(row == 0 ? "" : StrCat("if (m + ", row * shape.row_step, " < SIZE_M)"));
    writer.Store(group.stored, rows[row], shape.width);
    writer.Close();
  }
  writer.Close();
  kernel.Declare(writer.code());
}

}  // namespace tf_opencl::compiler
