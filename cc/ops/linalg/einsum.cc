// Einsum of one or two operands: diagonals, sums and views around one matrix product.

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "cc/ops/registry.h"

namespace tf_opencl::ops {
namespace {

// One label for each axis. A letter stands for itself. The axes of an ellipsis get the negative
// labels ..., -2, -1, which aligns them on the right, as broadcasting does.
using Labels = Dims;

struct Term {
  Value value;
  Labels labels;
};

int64_t Position(const Labels& labels, int64_t label) {
  return std::find(labels.begin(), labels.end(), label) - labels.begin();
}

bool Has(const Labels& labels, int64_t label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

template <typename Predicate>
Labels Those(const Labels& labels, Predicate wanted) {
  Labels result;
  for (int64_t label : labels) {
    if (wanted(label) && !Has(result, label)) result.push_back(label);
  }
  return result;
}

Labels Distinct(const Labels& labels) {
  return Those(labels, [](int64_t) { return true; });
}

// The subscripts of one operand or of the result.
struct Subscripts {
  explicit Subscripts(const std::string& text) {
    const size_t dots = text.find("...");
    has_ellipsis = dots != std::string::npos;
    Require(std::count(text.begin(), text.end(), '.') == (has_ellipsis ? 3 : 0),
            "the einsum subscripts '", text, "' may have dots only as one ellipsis (...)");
    for (unsigned char letter : text.substr(0, dots)) head.push_back(letter);
    if (!has_ellipsis) return;
    for (unsigned char letter : text.substr(dots + 3)) tail.push_back(letter);
  }

  int64_t letters() const { return head.size() + tail.size(); }
  Labels Expand(int64_t ellipsis_rank) const {
    return JoinDims({head, AxisRange(-ellipsis_rank, 0), tail});
  }

  Labels head, tail;
  bool has_ellipsis;
};

// The operands' terms and the result's labels.
std::pair<std::vector<Term>, Labels> Parse(const std::string& equation, const Values& operands) {
  const size_t arrow = equation.find("->");
  Require(arrow != std::string::npos && arrow == equation.rfind("->"),
          "Expecting exactly one '->' in einsum equation: ", equation);
  const std::string left = equation.substr(0, arrow);
  const size_t count = std::count(left.begin(), left.end(), ',') + 1;
  Require(count <= 2, "Expecting 1 or 2 input subscripts in equation '", equation, "'");
  Require(count == operands.size(), "Expected ", count, " inputs but got: ", operands.size());

  std::vector<Term> terms;
  std::map<int64_t, int64_t> sizes;
  int64_t ellipsis_rank = 0;
  for (size_t i = 0; i < count; ++i) {
    const Value& x = operands[i];
    const size_t comma = left.find(',');
    const Subscripts subscripts(i == 0 ? left.substr(0, comma) : left.substr(comma + 1));
    const int64_t unnamed = x.rank() - subscripts.letters();
    Require(subscripts.has_ellipsis ? unnamed >= 0 : unnamed == 0, "input ", i, " of shape ",
            x.shape(), " has the wrong rank for the equation '", equation, "'");
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    terms.push_back({x, subscripts.Expand(unnamed)});
    for (int axis = 0; axis < x.rank(); ++axis) {
      const int64_t label = terms[i].labels[axis];
      const int64_t size = sizes.emplace(label, x.dim(axis)).first->second;
      Require(label < 0 || size == x.dim(axis), "Expected dimension ", size, " at axis ", axis,
              " of the input shaped ", x.shape(), " but got dimension ", x.dim(axis));
    }
  }

  const Subscripts output(equation.substr(arrow + 2));
  Require(output.has_ellipsis || ellipsis_rank == 0, "Output contains ", ellipsis_rank,
          " broadcasting dimension(s) but no ellipsis (...) was found in the output subscripts");
  const Labels labels = output.Expand(ellipsis_rank);
  for (int64_t label : labels) {
    Require(sizes.count(label), "the output of '", equation, "' has a label that no input has");
  }
  return {terms, labels};
}

// Takes the diagonal of each repeated label.
Term Diagonal(const Term& term) {
  const Labels labels = Distinct(term.labels);
  if (labels == term.labels) return term;
  const Dims source_strides = RowMajorStrides(term.value.shape());
  Dims shape(labels.size()), strides(labels.size());
  for (int axis = 0; axis < term.value.rank(); ++axis) {
    const int64_t position = Position(labels, term.labels[axis]);
    shape[position] = term.value.dim(axis);
    strides[position] += source_strides[axis];
  }
  return {Strided(term.value, shape, strides), labels};
}

// The inverse of Diagonal: zeros everywhere else. `term` has each of `labels` once, in order.
Value Inflate(const Term& term, const Labels& labels) {
  if (labels == term.labels) return term.value;
  Dims shape, compact;
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    shape.push_back(term.value.dim(Position(term.labels, labels[axis])));
    compact.push_back(Position(labels, labels[axis]) == int64_t(axis) ? shape.back() : 1);
  }
  Value result = Reshape(term.value, compact);
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const int64_t first = Position(labels, labels[axis]);
    if (first != int64_t(axis)) result = Select(Iota(shape, axis) == Iota(shape, first), result, 0);
  }
  return result;
}

Term SumAllBut(const Term& term, const Labels& needed) {
  Dims axes;
  for (int axis = 0; axis < term.value.rank(); ++axis) {
    if (!Has(needed, term.labels[axis])) axes.push_back(axis);
  }
  if (axes.empty()) return term;
  return {Cast(Sum(term.value, axes), term.value.dtype()),
          Those(term.labels, [&](int64_t label) { return Has(needed, label); })};
}

// The size of each of `labels` in `term`, and 1 for those that it lacks.
Dims Sizes(const Term& term, const Labels& labels) {
  Dims sizes;
  for (int64_t label : labels) {
    sizes.push_back(Has(term.labels, label) ? term.value.dim(Position(term.labels, label)) : 1);
  }
  return sizes;
}

// `labels` must include all of the term's. The others become axes of size 1.
Value Arrange(const Term& term, const Labels& labels) {
  Dims permutation;
  for (int64_t label : labels) {
    if (Has(term.labels, label)) permutation.push_back(Position(term.labels, label));
  }
  return Reshape(Transpose(term.value, permutation), Sizes(term, labels));
}

Value AsMatrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  const Dims matrix = {NumElements(Sizes(term, rows)), NumElements(Sizes(term, columns))};
  return Reshape(Arrange(term, JoinDims({batch, rows, columns})),
                 JoinDims({Sizes(term, batch), matrix}));
}

Term Contract(Term a, Term b, const Labels& output) {
  const Labels inner = Those(a.labels, [&](int64_t label) { return !Has(output, label); });
  if (inner.empty()) return {Arrange(a, output) * Arrange(b, output), output};

  // The operand that owns the result's last axis supplies the columns, so that the product is
  // stored in the order in which it will be read.
  if (!output.empty() && !Has(b.labels, output.back())) std::swap(a, b);
  const Labels rows = Those(a.labels, [&](int64_t label) { return !Has(b.labels, label); });
  const Labels columns = Those(b.labels, [&](int64_t label) { return !Has(a.labels, label); });
  const Labels batch =
      Those(output, [&](int64_t label) { return Has(a.labels, label) && Has(b.labels, label); });
  const Value product =
      MatMul(AsMatrices(a, batch, rows, inner), AsMatrices(b, batch, inner, columns));
  const Dims shape = JoinDims({SubDims(product.shape(), 0, -2), Sizes(a, rows), Sizes(b, columns)});
  return {Reshape(product, shape), JoinDims({batch, rows, columns})};
}

Value Einsum(OpCall& call) {
  const auto [terms, labels] =
      Parse(call.StringAttr("equation"), call.Inputs(0, call.num_inputs()));
  const Labels output = Distinct(labels);
  const auto prepare = [&](const Term& term, const Labels& shared) {
    return SumAllBut(Diagonal(term), JoinDims({output, shared}));
  };
  const Term result = terms.size() == 1 ? prepare(terms[0], {})
                                        : Contract(prepare(terms[0], terms[1].labels),
                                                   prepare(terms[1], terms[0].labels), output);
  // Rounded before it is arranged, so that a half type is what the product stores.
  const Term rounded{Cast(result.value, call.OutputType(0)), result.labels};
  return Inflate({Arrange(rounded, output), output}, labels);
}

TF_OPENCL_REGISTER_OPS { Register("Einsum", Einsum).T(kFloats | kComplexes | kIndices); }

}  // namespace
}  // namespace tf_opencl::ops
