#include "cc/ir/text.h"

#include <doctest/doctest.h>

#include <string>

#include "cc/base/error.h"
#include "cc/ir/graph.h"
#include "cc/ir/ir.h"
#include "cc/ir/verify.h"

namespace tf_opencl::ir {
namespace {

// Parses, verifies and prints.
std::string Reprinted(const std::string& text) {
  Graph graph;
  const Graph::Scope scope(graph);
  const Computation computation = Parse(text);
  Verify(computation);
  return Print(computation);
}

std::string Complaint(const std::string& text) {
  try {
    Reprinted(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

bool Contains(const std::string& text, const char* piece) { return text.find(piece) != text.npos; }

TEST_CASE("a line shows the operands, the fields that matter, and the op") {
  Graph graph;
  const Graph::Scope scope(graph);
  const Value x = Input({0, false, true}, DType::kFloat32, {2, 3});
  Exp(x);  // Dead.
  graph.BeginOp("my/Sum");
  const Value sum = Sum(x, {1});
  CHECK(Print({{sum.node()}, {{x.node(), (-x).node()}}}) ==
        "%0 = input float32[6] slot=0 aligned\n"
        "%1 = reduce float32[2] %0 reduction=sum outer=2 length=3 inner=1  # my/Sum\n"
        "%2 = map float32[6] %0 op=neg  # my/Sum\n"
        "output %1\n"
        "update %0 %2\n");
}

TEST_CASE("what is printed is parsed as the same") {
  Graph graph;
  const Graph::Scope scope(graph);
  const Value x = Input({1, true, false}, DType::kFloat16, {4, 6});
  const Value picked = Take(PadAxis(x, 0, 1, 2, -0.1), IntConstant({3, -1, INT64_MAX}), 0);
  Routine routine;
  routine.entry = "f";
  routine.source = "// \"a\\b\" # c\nvoid f() {}";
  routine.defines = {{"A", "1, 2"}, {"B", ""}};
  routine.inputs = {
      Concat({MatMul(picked, SwapAxes(x, 0, 1)), Iota({1, 4}, 1, DType::kFloat32)}, 0)};
  routine.outputs = {{Complex(Prod(x, {0}), Highest(DType::kFloat32))}, {DType::kBool, {2}}};
  routine.items = 3;
  const std::string text = Print({{Run(routine)[1].node()}, {}});
  CHECK(Reprinted(text) == text);
}

TEST_CASE("a line that can't be read is quoted") {
  CHECK(Contains(Complaint("%0 = inptu float32[6]"), "a kind of node"));
  CHECK(Contains(Complaint("%0 = input float32[6] solt=1"), "solt=1'"));
  CHECK(Contains(Complaint("%0 = copy float32[6] %7"), "an earlier node"));
  CHECK(Contains(Complaint("%0 = map float32[6] op=plus"), "add, sub"));
}

TEST_CASE("the verifier names the rule that is broken") {
  const std::pair<const char*, const char*> cases[] = {
      {"map float32[5] %x op=neg", "have its size"},
      {"map float32[6] %x op=add", "the operands that its kind takes"},
      {"map float32[6] %x %x op=lt", "keeps the type"},
      {"view float32[3] %x axes=[(3,3,0,3)]", "inside its source"},
      {"reduce float32[2] %x reduction=sum outer=2 length=4 inner=1", "sizes of its axes"},
      {"product float32[4] %x %x batch=1 m=2 n=2 k=2", "sizes of its matrices"},
      {"concat float32[13] %x %x rows=1", "fill a concatenation"},
      {"placeholder float32[6] number=0", "stands in a formula"},
      {"result float32[6] %x output=0", "routine, chain or loop"},
  };
  for (const auto& [node, rule] : cases) {
    const std::string complaint =
        Complaint(StrCat("%x = input float32[6]\n%y = ", node, "\noutput %y"));
    CHECK_MESSAGE(Contains(complaint, rule), complaint);
  }
}

}  // namespace

}  // namespace tf_opencl::ir
